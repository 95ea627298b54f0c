"""SIKE and SIDH in C. Both were broken in 2022: they are a workload here and protect nothing."""
