"""Facts about nodes, and the project index behind them."""
