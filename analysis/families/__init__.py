"""Each family of models, whole. The rest of `analysis` knows them only through the protocol."""
