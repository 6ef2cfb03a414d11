"""§1: the encoder, u, and which features have tenure. No learning signal enters."""
