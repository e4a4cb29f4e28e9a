"""Index arithmetic. Nothing here knows about IR."""
