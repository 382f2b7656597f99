"""Participant pages, the dashboard, the editor, storage and export."""

from .app import create_app
from .dashboard.auth import password
from .exports.backups import backup, restore
from .exports.dataset_writer import export
from .exports.payment_list import payments
from .http_server import edit, preview, serve
from .jobs.background_worker import work

__all__ = ["backup", "create_app", "edit", "export", "password", "payments", "preview", "restore", "serve", "work"]
