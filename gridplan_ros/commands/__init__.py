"""What each `gridplan` command does. They are imported only when run."""
