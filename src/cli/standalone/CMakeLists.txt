folder(standalone USES stack remote conform mcp)
