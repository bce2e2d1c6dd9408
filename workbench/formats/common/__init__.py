"""Decoding, unpacking, labels and markers, which several readers share."""
