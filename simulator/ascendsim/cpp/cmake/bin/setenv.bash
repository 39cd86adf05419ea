# A project's run.sh reads this from the folder that it takes for an installation of CANN.
ASCEND_HOME_PATH=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ASCEND_HOME_PATH ASCEND_TOOLKIT_HOME=$ASCEND_HOME_PATH ASC_DIR=$ASCEND_HOME_PATH
