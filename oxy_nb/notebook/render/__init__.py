"""Results as HTML and text. Nothing here knows of widgets or a kernel."""
