<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-regression-workbench">
    <comment>Regression Workbench project</comment>
    <icon name="regression-workbench"/>
    <glob pattern="*.workbench"/>
  </mime-type>
  <mime-type type="application/x-r-data">
    <comment>R data</comment>
    <glob pattern="*.rda"/>
    <glob pattern="*.rdata"/>
    <glob pattern="*.rds"/>
  </mime-type>
  <mime-type type="application/x-stata-dta">
    <comment>Stata data</comment>
    <glob pattern="*.dta"/>
  </mime-type>
</mime-info>
