"""What every layer needs: errors, notices, safe files, settings, plugins and workers."""

VERSION = "0.3.0"
