"""What people open: run files, sheets, the report and explanations."""
