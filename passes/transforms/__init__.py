"""How to rewrite, without policy. Passes decide where these apply."""
