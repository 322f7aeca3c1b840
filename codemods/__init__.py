"""The bundled rules, one module each. A folder `_NAME` holds what only that rule needs."""
