"""Pure functions and data: dtypes, promotion, devices, stride arithmetic and Programs."""
