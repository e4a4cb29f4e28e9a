"""Passes that fold views, unit dimensions and sizes into the ops around them."""
