"""What users do with simulations: gate, tune, calibrate, compare and estimate tables."""
