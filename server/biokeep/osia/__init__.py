"""The OSIA ABIS operations, over the use cases."""
