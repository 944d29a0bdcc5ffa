"""Maps, streamed window by window, and the ranges and areas that come from them."""
