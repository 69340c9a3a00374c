"""How strong an agent is: matches with error bars, and exact exploitability."""
