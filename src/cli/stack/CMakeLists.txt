folder(stack USES cli actions runs)
