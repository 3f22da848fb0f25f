"""The asset graph. Each module with a `definitions(workspace)` function adds its part.

An asset's body reads its partition key, calls one function of the engine and returns metadata.
"""
