"""Vendors, the local model and replay; every model call passes one place."""
