"""The xegpu dialect."""
