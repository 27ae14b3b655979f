"""What every layer needs: errors, notices, safe files, settings, plugins and workers."""
