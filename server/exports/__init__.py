"""What leaves the database: the data set, the payment list and backups."""
