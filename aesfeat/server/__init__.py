"""The scoring API and the teacher's page: thin layers over the public Python API."""
