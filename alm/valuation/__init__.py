"""Cash flows and scenarios to liabilities, in every scenario and year."""
