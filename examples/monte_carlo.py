"""Prices a call option from random samples: monte_carlo.py [number of samples].

It is a NumPy script but for its import. No sample is ever stored, so on a GPU try 10000000000.
"""

import math
import sys

import gparray as np

SPOT, STRIKE, RATE, VOLATILITY = 100, 105, 0.05, 0.2  # For one year.
count = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000

z = np.random.default_rng(0).standard_normal(count, dtype=np.float32)
prices = SPOT * np.exp(RATE - VOLATILITY**2 / 2 + VOLATILITY * z)
payoffs = math.exp(-RATE) * np.maximum(prices - STRIKE, 0)
estimate, error = np.mean(payoffs), np.std(payoffs, ddof=1) / math.sqrt(count)


def normal_cdf(x: float) -> float:
    return math.erfc(-x / math.sqrt(2)) / 2


upper = (math.log(SPOT / STRIKE) + RATE + VOLATILITY**2 / 2) / VOLATILITY
exact = SPOT * normal_cdf(upper) - STRIKE * math.exp(-RATE) * normal_cdf(upper - VOLATILITY)
print(f"Estimate: {estimate:.5f} +- {error:.5f}, from {count:,} samples")
print(f"Black-Scholes formula: {exact:.5f}")
print(f"Chance that the option pays: {np.mean(payoffs > 0):.3%}")
