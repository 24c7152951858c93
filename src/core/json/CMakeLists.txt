either_library(jansson_library jansson)
folder(json USES base jansson_library)
