"""Clients of recruiters' APIs, and the operations that keep a study and its ledger consistent with them."""
