from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._core.loop_nest import LoopNest
from gparray._core.program import Program

def plan_launches(program: Program) -> ElementwiseLaunch | ReduceLaunch: ...
def is_tiny(program: Program, nest: LoopNest) -> bool: ...
