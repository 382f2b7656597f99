# yaml-language-server: $schema=study.schema.json
# After an edit, `pennylab check .` finds mistakes, and `pennylab preview .` shows every screen.
title: Reasoning about causes
