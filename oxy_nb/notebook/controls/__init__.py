"""The widgets beneath a card. They last only as long as the kernel."""
