"""Exchanges arrays with other libraries: DLPack, NumPy's protocols, pickle, Dask and printing."""
