from gparray._backends.cuda.codegen.variants import Variant
from gparray._backends.cuda.launch.geometry import Launch

class ElementwiseLaunch(Launch):
    @property
    def variant(self) -> Variant: ...
