from gparray._backends.cuda.codegen.variants import ReduceVariant
from gparray._backends.cuda.launch.geometry import Launch

class ReduceLaunch(Launch):
    @property
    def variant(self) -> ReduceVariant: ...
