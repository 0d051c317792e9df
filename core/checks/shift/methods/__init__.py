"""The shift tests, a file each. `..catalogue` lists them."""
