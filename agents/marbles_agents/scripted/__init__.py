"""The players written as rules of thumb, and their measures. Frozen: every figure is measured against them."""
