"""Maps, streamed window by window."""
