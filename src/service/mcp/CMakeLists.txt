folder(mcp USES runs)
embed(mcp tool_catalogue ${CMAKE_CURRENT_SOURCE_DIR}/catalogue.json)
