either_library(yaml_library yaml-0.1)
folder(config USES job yaml_library)
