"""`vendor: local`: a chat model run in this process, through transformers."""
