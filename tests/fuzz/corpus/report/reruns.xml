<testsuite name='pytest'><testcase name='a'/><testcase name='a'/><testcase name='a'><failure/></testcase></testsuite>
