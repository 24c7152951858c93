either_library(expat_library expat)
folder(reports USES wire jansson_library expat_library)
