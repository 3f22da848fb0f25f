"""What files define and refer to, found by syntax alone: no build, and no type checker."""
