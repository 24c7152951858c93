folder(tools USES engine)
embed(tools tool_catalogue ${CMAKE_CURRENT_SOURCE_DIR}/catalogue.json)
