<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-reel-dump">
    <comment>Reel dump</comment>
    <icon name="reel"/>
    <glob pattern="*.reel"/>
    <magic>
      <match type="string" offset="0" value="\211REEL\r\n\032"/>
    </magic>
  </mime-type>
</mime-info>
