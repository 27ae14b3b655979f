"""`report.html`, and the look that it shares with the other pages."""
