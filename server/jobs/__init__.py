"""Work that runs beside the requests: automatic fitting, downloads and monitoring."""
