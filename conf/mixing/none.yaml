# Every image stands alone.
