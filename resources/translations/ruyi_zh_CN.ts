<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN" sourcelanguage="en">
<context>
    <name>ActionTable</name>
    <message>
        <source>&amp;File</source>
        <translation>文件(&amp;F)</translation>
    </message>
    <message>
        <source>&amp;Edit</source>
        <translation>编辑(&amp;E)</translation>
    </message>
    <message>
        <source>&amp;View</source>
        <translation>视图(&amp;V)</translation>
    </message>
    <message>
        <source>&amp;Build</source>
        <translation>构建(&amp;B)</translation>
    </message>
    <message>
        <source>&amp;Debug</source>
        <translation>调试(&amp;D)</translation>
    </message>
    <message>
        <source>&amp;Tools</source>
        <translation>工具(&amp;T)</translation>
    </message>
    <message>
        <source>&amp;Help</source>
        <translation>帮助(&amp;H)</translation>
    </message>
    <message>
        <source>Rec&amp;ent Projects</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>S&amp;ample Projects</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>E&amp;xport</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Pan&amp;els</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Layout</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>T&amp;heme</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Lan&amp;guage</source>
        <translation>语言(&amp;G)</translation>
    </message>
    <message>
        <source>Con&amp;figuration</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Appearance</name>
    <message>
        <source>As the &amp;System</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Light</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Dark</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add Ruyi to the Applications &amp;Menu</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The language changes when the window next opens.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Language</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Reopen Now</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Later</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ruyi is in the applications menu. To take it out, delete this file:

{0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Applications Menu</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ArenaChart</name>
    <message>
        <source>Arena by offset and lifetime</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>tensor</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>input or output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>scratch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>overlap</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>time, in ops</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>offset, KiB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>head {0:,}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>lower bound {0:,}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>head {0:,}, the lower bound</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:,} bytes at {1:,}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ArithmeticPanel</name>
    <message>
        <source>Steps</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>How</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Input at</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weight</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Product</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>With the zero points taken off.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Products</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Working it out</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run a sample, then click a value of a convolution or a fully connected layer.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Select a convolution or a fully connected layer, and click a value of its output.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This layer has not run yet.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Click a value in the Blob panel.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>, which stands for {0:.6g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>. The blob holds {0} instead.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Banner</name>
    <message>
        <source>Dismiss</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The model could not be mapped.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The board departs from the simulation.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop its quantized form on the window, or let Map build one from the samples.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Nothing to compare with.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop its float model on the window.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Map</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop an image, a folder of them or a .npy file on the window to run it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No input yet.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add Samples…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changed on disk: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>These results are out of date.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reload</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} is missing.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The project {0} expects it in {1}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Also missing: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Locate…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problems</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Read its code first: {0} would run it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This project is not trusted yet.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trust…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} and {1} more</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problems lists {0} more.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>These two do not belong together.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Show</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The candidate goes wrong at {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} is in another order.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} is noisy.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} tensors compared.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output SQNR: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No single layer is at fault, but the results differ.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No layer departs from the reference on this sample.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A value in output channel {0} is {1:.3g} in the reference and {2:.3g} in the candidate.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Boxes: {0} in the reference, {1} in the candidate.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BitView</name>
    <message>
        <source>before</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>after</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Blob</name>
    <message>
        <source>Histogram</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Scatter</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Plot</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Difference</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BlobCommands</name>
    <message>
        <source>&amp;Edit Blob…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Load Blob from &amp;File…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Discard Edits</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export &amp;Blob…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Re&amp;ference&apos;s Blob…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export &amp;Layer as a Model…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Blobs (*.npy *.csv *.bin *.raw);;All files (*)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Load Blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>NumPy, stored codes (*.npy)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>CSV, stored codes (*.csv)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>NumPy, real values (*.npy)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>CSV, real values (*.csv)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Picture of the channels (*.png)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BlobPanel</name>
    <message>
        <source>Tensor</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All channels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Channel </source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Channel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Or double-click a channel; double-click again for all.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Channels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Plot</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Values</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Histogram</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Scatter</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Watch, edit, load or export</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Select a layer to see its values.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} (edited)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading the blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This tensor is empty.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This layer has not run yet.

Step (F10) or Run to Layer (Ctrl+F10) takes you there.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This subgraph did not run.

Weights can be chosen above.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No values until a sample has run.

Weights can be chosen above.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The dump has no file for this tensor.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The run holds no value for this tensor.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>“{0}” is not a number.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Not in the dump: this is the reference&apos;s</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No counterpart in the reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Point at a value to read it. Scroll to zoom.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Board</name>
    <message>
        <source>Compare with &amp;Board Dumps…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Trust Plugins…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Importing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading the dumps</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The Board&apos;s Dumps</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BoardPanel</name>
    <message>
        <source>quantization</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>layout</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>board&apos;s input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>board&apos;s kernel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Inspect Values</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Make the simulation the reference and the board the candidate. Reload goes back.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Float, simulation and board</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Sim to float</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All that quantization has lost so far</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Sim alone</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What quantizing this layer loses</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Board to float</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All that the board has lost so far</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Board to sim</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>How far the board is from the simulation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Board alone</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The same, when both are fed the board&apos;s input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cause</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop a folder of your board&apos;s dumps here, or use Tools &gt; Compare with Board Dumps.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run the model on the input that the board was given.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparing…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparing with the board</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR in dB. The board dumped {0} of {1} tensors.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Sample: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>agrees</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>differs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Board</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Box</name>
    <message>
        <source>{0}, with a score of {1:.2f}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>nothing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} scores {1} in the reference and {2} on the board.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} scores {1} in the reference and {2} in the candidate.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>class {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>It became {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The two boxes have an IoU of {0:.2f}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} The second comes from another cell or anchor; in this one it scores {1:.2f}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Another class wins in that cell.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>It passes the threshold, but has moved away or is suppressed by another box.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>objectness</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>class score</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Its {0} went from {1:.3g} to {2:.3g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source> (at the head, from {0:.3g} to {1:.3g})</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Proposal {0} of {1}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Proposal {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Head {0} ({1}×{2}), row {3}, column {4}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>, anchor {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Under the box, the SQNR falls most at {0}, to {1}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No layer is at fault by itself. Under the box, {0} adds most error ({1}).</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} is wrong by itself ({1}).</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Corrected too, the score is {0:.2f}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>With it corrected, the score is {0:.2f}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}: &lt;b&gt;the box is back&lt;/b&gt;.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BoxDesk</name>
    <message>
        <source>Reading</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Decoding</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Following the box</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The boxes in {0} make sense in both orders of coordinates. Which does it use?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Order of Coordinates</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BoxMenu</name>
    <message>
        <source>Suppress Across Classes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Keep These Thresholds in the Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Close the File of Boxes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Discard Unsaved Boxes…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save This Picture…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save All Pictures…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export the Model&apos;s Boxes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The boxes drawn since the last save will be lost.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Discard Unsaved Boxes?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Discard</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save Picture</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save All Pictures</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Boxes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saving</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BoxPanel</name>
    <message>
        <source>What happened to the box</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Raw values</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Click a box in Detections to see where it was read, and which layer lost it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Following the box…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>In brackets is the stored integer. Click to see this value in the blob inspector.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Before the model&apos;s own decoding it is {0:.4g} in the reference, against {1:.4g}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Board</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Breakpoints</name>
    <message>
        <source>always, before it runs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>NaN or infinity</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>cosine below {0:g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR below {0:g} dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>saturation above {0:g}%</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>a value outside {0:g} to {1:g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>a value below {0:g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>a value above {0:g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>one side is all zero or NaN</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:,} in the reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stopped at the breakpoint before {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stopped after {0}: {1} ({2}).</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BreakpointsPanel</name>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Condition</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>cosine is below</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR is below</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>saturation is above</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>a value is NaN or infinite</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>a value is outside</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>to</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Click to switch on or off</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stops on</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Status</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Breakpoints</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Remove</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stop after</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>if</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Lowest</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Highest</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model to set breakpoints.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>any layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Give a number.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Give the lower limit first.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A cosine lies between -1 and 1.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Give a share from 0 to 100%.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>F9, or a click left of a layer in the graph, stops before that layer. Run (F5) goes to the next stop.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Leave one empty for no limit on that side.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>not in this graph</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>needs a second model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>needs a quantized model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>off</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>stopped at {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>BufferPanel</name>
    <message>
        <source>Format</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Width</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Height</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stride</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>tight</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Full range</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Black is 0, as in a JPEG, and not 16, as in video</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save Image…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Size</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop a .bgr, .rgb, .y or .yuv file on the window to see it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>That is too large to show.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}: {1:,} bytes, as this layout takes.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>▲ {0} has {1:,} bytes, but this layout takes {2:,}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>({0}, {1}): R {2}, G {3}, B {4}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save Image</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saving</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>CfgForm</name>
    <message>
        <source>not set</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Files</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Input {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Mapping</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Browse…</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ChannelsTab</name>
    <message>
        <source>Worst first</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Order the channels by their error, largest at the top left.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Scale each channel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stretch each channel&apos;s colours to its own range.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>low</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>high</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>all zero</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>constant</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>NaN or ∞</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ClassBars</name>
    <message>
        <source>Classes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>class {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Commands</name>
    <message>
        <source>&amp;Export Comparison as CSV…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Quit</source>
        <translation>退出(&amp;Q)</translation>
    </message>
    <message>
        <source>Copy Layer &amp;Name</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Map</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Map</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Cancel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Run</source>
        <translation>运行(&amp;R)</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>&amp;Step</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step &amp;Back</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Back</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run to &amp;Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>To Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Back to S&amp;tart</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Next Layer in Tro&amp;uble</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Previous Sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Next Sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;About Ruyi</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Comparison</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ruyi {0}

A debugger for quantized neural networks.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>About Ruyi</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ComparisonPanel</name>
    <message>
        <source>Comparison</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR of the layer alone, fed the reference&apos;s input.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Signal to noise, with the error of all earlier layers.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Of the whole tensor: it can hide one wrong channel.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Max error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The largest difference, in real values.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Distance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Euclidean distance over the reference&apos;s length.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The share of the candidate&apos;s values on an end code.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ref. mean</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cand. mean</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ref. deviation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cand. deviation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated cosine</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated max error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated distance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Status</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Effect dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The final result&apos;s SQNR if only this layer were quantized. Diagnose measures it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Op</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>ref. only</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>unpaired</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>noisy</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>wrong</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Each layer&apos;s error is listed here once two models have run a sample.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ConsolePanel</name>
    <message>
        <source>Console output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Python statement</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Interrupt</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Clear</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>In scope: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>It has not stopped yet, and is left to end in the background.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tab completes, Up recalls, Shift+Enter adds a line</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Running. Ctrl+C interrupts.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Controller</name>
    <message>
        <source>this cannot be done inside a subgraph</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step out of it first.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Mapping</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Opening</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Preparing</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>CostCharts</name>
    <message>
        <source>Estimated time by layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Roofline</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>layers in running order</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>µs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>ms</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>MACs a DDR byte</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>GMAC a second</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>CrashDialog</name>
    <message>
        <source>Unexpected Error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Copy Details</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ruyi ran into a fault of its own. You can go on working. Please report it with these details.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>DebugCommands</name>
    <message>
        <source>Run Sa&amp;mples Until a Condition Trips</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Toggle Brea&amp;kpoint</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Break on a &amp;Condition…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Watch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Remove &amp;All Breakpoints</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add a condition first: a plain breakpoint stops every sample.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>DecoderMenu</name>
    <message>
        <source>Decoder</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Other Presets</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From a File…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Anchors…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Decoders (*.toml *.py)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Widths and heights, finest head first, as in 10,13 16,30 33,23:</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Anchors</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Desk</name>
    <message>
        <source>Try Again</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save As…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save as UTF-8</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Not saved. {0} {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save As</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>It cannot be reloaded. {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The file is no longer on disk.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reload</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Overwrite</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The file has changed on disk, and your edits are not saved.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save your changes to these files?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save your changes?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Unsaved Changes</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>DetectionPage</name>
    <message>
        <source>No decoder was recognised. Choose one if this is a detector; other models need none.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Boxes that {0} finds in the float model&apos;s outputs: {1}.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Detections</name>
    <message>
        <source>Open Boxes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Boxes (*.json *.xml *.txt)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a Folder of Boxes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open Bo&amp;xes…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a Folder of Boxes…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Board</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ground truth</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Difference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>lost</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>new</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>relabelled</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>shifted</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>kept</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>DetectionsPanel</name>
    <message>
        <source>Top </source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Side by side</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Draw the ground truth</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run all samples, and sort them by how much the models disagree</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Decoder, files and pictures</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Detections</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Worst
first</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Paused: Run (F5) for the result.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Decoding…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run an image or a video through a model to see its boxes, classes or mask here.

To draw a result file with no model, drop it on the window.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Decoder…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trust…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Anchors…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The picture {0} was not found.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Locate…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Unsaved boxes were recovered. Pictures with changes: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The ground truth has unsaved changes.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>These outputs fit {0}. Choose the one that the model was trained as.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>If this model is a detector, choose its decoder.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>These are the published anchors of {0}. If the boxes have the wrong size, set the model&apos;s.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The masks differ in {0:.2%} of the pixels, shown in magenta.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Locate the Pictures</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Diff</name>
    <message>
        <source>&amp;Diff with the Reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Diff with &amp;Another Model…</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>DiffPanel</name>
    <message>
        <source>added</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>removed</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>changed</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>same</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>name</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>op</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>attributes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>wiring</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>types</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>shapes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>scales</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>weights</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Show</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Any difference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Added, removed, rewired</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Attributes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Types and scales</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weights</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Another Model…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Difference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Old</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>New</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Models ({0});;All files (*)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The Old Model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model to see how it differs from another.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose another model, such as an earlier export, to see what has changed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparing…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparing the models</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No difference in layers, attributes, scales or weights</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Diff</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source> (subgraph {0})</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>DrawingBar</name>
    <message>
        <source>Class of the box</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The class of the selected box and of new ones. Type a name for a new class.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Accept</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Take a model&apos;s boxes as a start</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Delete the box (Del)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Undo (Ctrl+Z)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Redo (Ctrl+Y)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save the ground truth (Ctrl+S)</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>EditDialog</name>
    <message>
        <source>Edit Blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All values, or an index such as [..., 3]</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Set to</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Multiply by</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Set the stored code to</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Where</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Change</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Number</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Give a number, such as 0.5 or -1e3.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changes {0:,} of {1:,} values, and runs the layers after it again.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This tensor holds {0:.4g} to {1:.4g}.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>EditorCommands</name>
    <message>
        <source>&amp;New File…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Edit a &amp;File…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Save</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save As…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save A&amp;ll</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save and Reload</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Revert to Saved</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Close File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Undo</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Redo</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Find and Replace in File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Go to Line…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Toggle &amp;Comment</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Next File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Previous File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cannot Edit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>New File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Edit a File</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>EditorPanel</name>
    <message>
        <source>Open files</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a file from the Project panel, or with File &gt; Edit a File.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Close File</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Evaluation</name>
    <message>
        <source>Recall</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Precision</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} taken for {1}: {2}. Click to see each in turn.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Confusion matrix</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>E&amp;valuate on All Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The share of all boxes that are kept, against the first model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The share of samples with the first model&apos;s best class</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The share of pixels with the first model&apos;s class</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Top-1</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Top-5</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Agreement</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All classes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>AP@0.5 of {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Top-1 of {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Class</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Count</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Classes</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>EvaluationPanel</name>
    <message>
        <source>Evaluate</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Labels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Models</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Precision and recall</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Overlap</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model with its samples to measure its accuracy or mAP.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Evaluating</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From a File…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From a Folder…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>None</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add Models…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Only the Project&apos;s</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Evaluate runs all {0} samples, and judges each model by {1}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Evaluate runs all {0} samples. Without labels, it measures how far the models agree.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} samples, labels from {1}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} samples, no labels.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All classes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>True classes down, predicted ones across: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The first model&apos;s classes down, and across those of {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Models (*.tflite *.onnx *.prototxt *.rwk)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add Models</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Examiner</name>
    <message>
        <source>&amp;Diagnose</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Diagnose</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Diagnose the &amp;Sent Input…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save &amp;Report…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Diagnosing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Repairing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Writing the report</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Checking</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The first sample, as your application sent it to the model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save Report</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Executable</name>
    <message>
        <source>Open Edge TPU E&amp;xecutable</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Device</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Device (twin&apos;s layers)</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ExecutablePanel</name>
    <message>
        <source>Share of the parameters that is cached</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Compare Token…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Chunks, parameters, JSON and a C header; linked, if addresses are given</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Package</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bytes and Linking</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>DMA Sequence</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model that edgetpu_compiler wrote to see its executables.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading the executables</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:,} B</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>runtime</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} or later</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>compiler</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>chunk {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>parameters</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>scratch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>batch size</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>chip</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>shape</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>type</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>padded</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>scale</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>zero point</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Parameters: {0:,} B cached, {1:,} B sent on every run</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Caching token {0:#018x}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Token {0:#018x} is shared with {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>▲ Token {0:#018x} is not shared, so each evicts the other: {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Another Compiled Model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export for a Driver</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved in {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Filmstrip</name>
    <message>
        <source>Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Running the samples</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>FindBar</name>
    <message>
        <source>Find</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Replace with</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Match case</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Whole words</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Regular expression</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Replace</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Replace All</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Previous (Shift+F3)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Next (F3)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Close (Esc)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No match</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} found</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation type="unfinished">第 {0} 个，共 {1} 个</translation>
    </message>
    <message>
        <source>{0} replaced</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>FindingsPanel</name>
    <message>
        <source>Causes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Effect on the result</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Fix</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Go on with a repaired copy of the candidate. Its own file stays as it is.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Findings</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cause</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Details</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open two models, and Ruyi says why they differ.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ranking needs a float reference.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Samples examined: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>. Only the {0} noisiest layers were measured.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From the files alone. Diagnose runs the samples too.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>To look for causes, open a reference, a candidate and a sample.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose Diagnose (Ctrl+D) to look for causes and rank the layers.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No fault found.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ruyi cannot repair this in the file, or needs the float model and Diagnose first.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Confirmed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tried.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Fix.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Why.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Also at:</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Op</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Share</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Of all the result&apos;s error.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Result dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The result&apos;s SQNR if only this layer were quantized.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weights</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>If only its weights were.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Activations</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>If only its activations were.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Rounding</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>If its activations were only rounded.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Clipping</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>If its activations were only clipped.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Footer</name>
    <message>
        <source>Text</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Form</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Both</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Graph Beside</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Encoding and line ends</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Line {0}, column {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Read Again As</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save With</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} Line Ends</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>FormPage</name>
    <message>
        <source>Choose the float model.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Freshness</name>
    <message>
        <source>Checking files</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Graph</name>
    <message>
        <source>{0} of its {1} layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>1 layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>edited</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>GraphCommands</name>
    <message>
        <source>Step &amp;Into</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step &amp;Out</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Collapse</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Expand</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Collapse by &amp;Name Scope</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Collapse by Se&amp;gment</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Expand A&amp;ll</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trace Prod&amp;ucers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trace Consu&amp;mers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export &amp;Graph as SVG or PNG…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>There is no scope or segment around this layer.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The layers&apos; names have no scopes in common.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Graph</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}, too small for text: collapse the graph, or choose SVG.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>GraphPanel</name>
    <message>
        <source>Find a layer or op</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Overlay</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Show</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Find Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Find Ne&amp;xt</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Find &amp;Previous</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Zoom &amp;In</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Zoom &amp;Out</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Whole Graph</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading &amp;Size</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop a project folder here, or two models and an image.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>File &gt; Open Sample Project shows what Ruyi does.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Dumps hold tensors, but not how they are connected. Layers and Comparison list them.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>To see the graph, open the model together with one of the folders.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No overlay</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No match</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation type="unfinished">第 {0} 个，共 {1} 个</translation>
    </message>
</context>
<context>
    <name>GraphView</name>
    <message>
        <source>Graph</source>
        <translation type="unfinished">网络图</translation>
    </message>
    <message>
        <source>Click to set or remove a breakpoint (F9).</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Double-click to expand.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>HexView</name>
    <message>
        <source>Bytes</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>HistogramTab</name>
    <message>
        <source>Log counts</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Real value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Count</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>HistoryPanel</name>
    <message>
        <source>Runs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The run to compare with</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Each layer&apos;s own error, without what earlier layers passed on.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Name…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Delete</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A run with a name is kept for good.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Both runs&apos; SQNR by layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Compare with</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>When</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run</source>
        <translation type="unfinished">运行</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>In trouble</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>In dB of SQNR. Above zero, the selected run is the better one.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Other</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Selected</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Gain</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>all {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>exact</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Each time that a project opens, maps or runs, its result is listed here, to compare with others.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>other</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>selected</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Change the target or a setting, and there will be another run to compare with.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output: {0} → {1} dB.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The samples differ.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The settings are the same.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Name This Run</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>LayerPlot</name>
    <message>
        <source>Metric</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Max error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Distance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Error by layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>isolated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>cumulative</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>LayersPanel</name>
    <message>
        <source>Filter by name or op</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tensor</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tensors</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model to list its layers.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Layouts</name>
    <message>
        <source>Compare</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Debug</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tune</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Detect</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Deploy</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Edit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save Layout</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Name, for all projects:</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Save Layout As…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Delete This Layout</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Reset This Layout</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Linker</name>
    <message>
        <source>Linked</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Relocations</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Addresses</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>lower</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>upper</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Field</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Chunk: bit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Before</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>After</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>address, as 0x80001000</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>empty: needs no address</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Address of {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}, {1:,} B</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}, parameters</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}, chunk {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>▲ &apos;{0}&apos; is not a 64-bit address</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>LogView</name>
    <message>
        <source>[{0} lines came too fast and are left out]</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>MainWindow</name>
    <message>
        <source>Toolbar</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Command &amp;Palette…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Keyboard Shortcuts</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} (settings not saved)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} (out of date)</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Memory</name>
    <message>
        <source>Live arena bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>MACs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export with Best Memory &amp;Plan…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export as C A&amp;rray…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Op Resol&amp;ver…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>MemoryPanel</name>
    <message>
        <source>Plan</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Export Best…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Buffers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Buffer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Kind</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Offset</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Until</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model to see how TFLite Micro would lay out its tensors.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Planning…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Planning memory</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This model keeps nothing in an arena.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>File&apos;s plan: {0:,} B</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Greedy plan: {0:,} B</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Best plan: {0:,} B</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source> (and {0} more)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimates: tail {0:,} B, whole arena {1:,} B</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Minimap</name>
    <message>
        <source>Minimap</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ModelsPage</name>
    <message>
        <source>The first model is quantized already. Give the float one that it was made from.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}: {1} ops, input {2}.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Navigation</name>
    <message>
        <source>Panels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open another panel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Next Panel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Previous Panel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Next &amp;Tab</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Previous Tab</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Close Panel</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Re&amp;arrange Panels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Close</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Float</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Node</name>
    <message>
        <source>Constant</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bias</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weights</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>NodePanel</name>
    <message>
        <source>Property</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Node</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Select a layer to see its properties.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tensor</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Shape</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reads from</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Read by</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>In the reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Op</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>no counterpart in the reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>not in the dump</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} isolated, {1} cumulative</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{1} cumulative</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trouble</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Full name</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Folded in</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stands for</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>MACs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Parameters</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>NoticeBar</name>
    <message>
        <source>Dismiss</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Notices</name>
    <message>
        <source>Subgraph</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step Out</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Discard Edits</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Running on edited values of {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The twin&apos;s layers stand in for the compiled op: these are not the device&apos;s values.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>1 call</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} calls</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>not run</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Inside {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>OutputPanel</name>
    <message>
        <source>Output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Build &gt; Run Script and Build C Plugins print here.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Clear</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} (running)</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>OverlayMaker</name>
    <message>
        <source>Cosine</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated cosine</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Max error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated max error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Distance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated distance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference mean</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate mean</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference deviation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate deviation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Time on this computer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>MACs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Live arena bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weight bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Segment</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Measuring the layers</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Overlays</name>
    <message>
        <source>empty</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>all zero</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>reference all zero</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>candidate all zero</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>exact</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1} ch.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>healthy</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>noisy</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>wrong</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>below {0:g} dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Isolated error (SQNR)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cumulative error (SQNR)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>warning</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problems</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Page</name>
    <message>
        <source>Line (1 to {0}):</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Go to Line</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Palette</name>
    <message>
        <source>Type a command, a layer, a sample or a file</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Search</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Matches</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Sample</source>
        <translation type="unfinished">样本</translation>
    </message>
    <message>
        <source>Project file</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Up and Down choose, Enter goes, Esc closes.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No match.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>That is not possible just now.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Panels</name>
    <message>
        <source>Board</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Compiled Model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Raw Picture</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Import</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Console</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Breakpoints</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Watches</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Diff</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Editor</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Performance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Graph</source>
        <translation>网络图</translation>
    </message>
    <message>
        <source>Detections</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Memory</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Executable</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Node</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparison</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Findings</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problems</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>History</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Welcome</source>
        <translation>欢迎</translation>
    </message>
    <message>
        <source>Evaluation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Box</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What-If</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tuning</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Arithmetic</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>PathField</name>
    <message>
        <source>Files…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>File…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Folder…</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Performance</name>
    <message>
        <source>Estimating</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimate NNIE &amp;Performance</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>CPU</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimated time, {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>PerformancePanel</name>
    <message>
        <source>compute</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>memory</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Chip</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Segment</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Show on Graph</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimated cost by layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>on the CPU</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>ms</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimated time on one core</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Cycles</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimated cycles on one core</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>MACs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Multiplications, each with its addition</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>DDR bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Inputs, weights and outputs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Use</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Utilisation of the multipliers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bound</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What the layer spends its time waiting for</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model to estimate its speed on an NNIE chip.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimating…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimating</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Whole net</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Segment {0}: {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimate: {0}, {1:,.0f} frames/s, {2:.0%} utilisation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Nothing here runs on the engine, so nothing is timed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>CPU layers are not timed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Estimated, not measured.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:,} MACs, {1:,} cycles, {2:,} DDR bytes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Time is for one core; the frame rate is for the whole chip, which has {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>compute-bound</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>memory-bound</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Pickers</name>
    <message>
        <source>Sample</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Target</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choosing a target maps the reference for it, and saves the choice.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Configuration</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The project&apos;s configurations. Build has more.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>第 {0} 个，共 {1} 个</translation>
    </message>
    <message>
        <source>Default</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>PreprocessingPage</name>
    <message>
        <source>The sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What the network sees</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose samples to see a preview.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} values from {1:.3g} to {2:.3g}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>▲ The quantized input cannot hold {0:.0%} of them.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>These samples are no images, and go in as they are.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Blue comes first, so red and blue look swapped here.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ProblemsPanel</name>
    <message>
        <source>Error</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Warning</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Note</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Severity</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problem</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Where</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problems</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Details</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No problems. What opening, Map and Run find is listed here.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Double-click or press Enter to open the file.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Double-click or press Enter to locate it.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ProjectCommands</name>
    <message>
        <source>&amp;New Project…</source>
        <translation>新建项目(&amp;N)…</translation>
    </message>
    <message>
        <source>Open &amp;Project…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Open Files…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Project Se&amp;ttings…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>C&amp;hoose Samples…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Ma&amp;ke a Project of These Files…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Reload</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Close Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;New Configuration…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Delete This Configuration…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Default</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>It starts as the default. Choose a target, or change its settings.

Name:</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>New Configuration</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Delete “{0}” and its settings from the project file?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Delete</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Delete Configuration</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All files (*);;Models and projects ({0})</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open Models and Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose Samples</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ProjectForm</name>
    <message>
        <source>Models ({0});;All files (*)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All files (*)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>F&amp;loat model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>None: Ruyi quantizes the float model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Your converter&apos;s result, or a folder of dumps from it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Quantized model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>For Caffe, if not named like the prototxt</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Weights</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Optional: class names, one a line</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>L&amp;abels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Project name</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What you look at: images, .npy files, raw buffers, or a list of them.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>None: the calibration samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>20 to 50 typical inputs, from which quantizing takes each layer&apos;s range.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Calibration</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Needed to quantize</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Automatic: tflite-int8, or hi3559a with a .cfg</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Target</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Default: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Range method</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Optional, for NNIE targets</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Mapper .cfg</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>0 to 1</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>-1 to 1</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>0 to 255</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>ImageNet, as in PyTorch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>ImageNet, as in Caffe</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Other</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Values</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Mean</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Scale</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>value = (pixel - mean) × scale</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>C&amp;hannels</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stretch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Letterbox</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Crop the centre</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Resize</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The decoder&apos;s own</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Decoder</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>For each output: [[[w, h], …], …]</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Anchors</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Lowest &amp;score</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Optional</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Truth</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ProjectPanel</name>
    <message>
        <source>Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Nothing is open.

File &gt; Open Project, or drop files here.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Models</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weights of the reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Candidate, built by Map</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Dumps from the board</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Configurations</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Default</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Double-click to use it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Files</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Other Files</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Samples ({0})</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add samples…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Missing. Double-click to locate it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changed on disk since the results were made.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Open</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Show in &amp;Folder</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Copy &amp;Path</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ProjectWizard</name>
    <message>
        <source>New Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Where ruyi.toml goes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The models and samples stay where they are.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Project f&amp;older</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Models</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The float model is the reference that the quantized one is held against.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Samples and Target</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What to run the models on, and what to quantize for.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Preprocessing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Match what the model was trained with: this is the commonest fault.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Detection</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>How a detector&apos;s outputs become boxes.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1}: {2}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose a project folder that holds no ruyi.toml yet.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Projects</name>
    <message>
        <source>Copying the sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} has been moved or deleted. It was here:

{1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Locate…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Not Found</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Remove from List</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Locate {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The project&apos;s folder holds {0}. Is that the one?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Use It</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose &amp;Another…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Locate</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Searching</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Code in this folder will be able to do anything that you can on this computer:

{0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trust This Project?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Trust</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} has changed on disk since this window read it.

Merge keeps those changes, and sets only what you changed here. Reload drops your change.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Merge</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Reload</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changed on Disk</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>PrototxtLink</name>
    <message>
        <source>Mark as 16-bit (_hp)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Mark for the CPU (_cpu)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Mark as an Output (_report)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Switch between Graph and Prototxt</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Not marked. {0} {1}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The mark counts only if [compile_mode] is 2, and {0} has 0.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Set It to 2</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>QFileDialog</name>
    <message>
        <source>&amp;Look in:</source>
        <translation>查找范围(&amp;L)：</translation>
    </message>
    <message>
        <source>Files of &amp;type:</source>
        <translation>文件类型(&amp;T)：</translation>
    </message>
</context>
<context>
    <name>Recorder</name>
    <message>
        <source>&amp;History of Runs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This run is not in the history: {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Recovery</name>
    <message>
        <source>Save</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Discard</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>This unsaved text was recovered from the last time.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No copy of unsaved text can be kept: {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Runner</name>
    <message>
        <source>&amp;Build C Plugins</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Run Script</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run &amp;Another Script…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Stop Script</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Python &amp;Console</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Running {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Building {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Building</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The build failed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Built. The project is loaded again with it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Built. To use it, name it under [plugins] in ruyi.toml.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Run Script</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Python scripts (*.py)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} will be able to do anything that you can on this computer. Do you trust the code in this folder?

{1}

Its plugins and decoders will then also run whenever the project is opened.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trust This Project?</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Trust</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stopped.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The script crashed: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The script failed with exit code {0}.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Finished in {0} s.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Python did not start: {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>SampleRunner</name>
    <message>
        <source>Running</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Comparing</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Samples</name>
    <message>
        <source>Road Signs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Road Signs, Broken</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Digits</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Gestures</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>SamplesPage</name>
    <message>
        <source>Without samples you can browse the model, but not run it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Samples found: {0}.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ScatterTab</name>
    <message>
        <source>Equal values lie on the diagonal</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ScopeBar</name>
    <message>
        <source>This sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Worst for this layer:</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All {0} samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1} samples</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Search</name>
    <message>
        <source>this is not a regular expression: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>this expression takes too long to match</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>the expression has no group {0}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>SettingsDialog</name>
    <message>
        <source>Project Settings</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Models</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Samples and Target</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Preprocessing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Detection</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>These files have no project, so changes last until they are closed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changes go into the configuration “{0}”.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Changes go into {0}, and its comments stay.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Sidebar</name>
    <message>
        <source>Score</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>NMS</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Class</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Boxes</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The lowest score that is shown</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A box that overlaps a better one by more than this is suppressed</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>none</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Box</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All classes</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>StatusBar</name>
    <message>
        <source>Cancelled. Run starts again.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Problems: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Paused before {0}: {1} of {2} layers have run</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All {0} layers have run</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Stepper</name>
    <message>
        <source>No condition tripped in the last {0} samples.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No condition tripped in {0} samples.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Running</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Laying out</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stepping into</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>StorageNotices</name>
    <message>
        <source>Store This &amp;Window&apos;s Breakpoints and Tabs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The theme, layouts and recent projects are not stored: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The layout, breakpoints and open tabs are not stored: {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Another window on this project has stored its own {0}, so this window&apos;s are not stored</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>To replace them, choose File &gt; Store This Window&apos;s Breakpoints and Tabs.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>StudioPanel</name>
    <message>
        <source>found</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>missing</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>damaged</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>State</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>File</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Remark</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The project&apos;s files</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop a RuyiStudio project&apos;s folder on the window to import it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}: {1} found, {2} missing or damaged.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>It has neither a network nor dumps to open.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The net cannot run without what is missing, so its dumps are shown instead.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Double-click a .wk or a .cfg to open it.</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Timeline</name>
    <message>
        <source>↓ to the device</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>↑ to the host</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Direction</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>DMA sequence</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:,} B to the device and {1:,} B back; wider is more bytes.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>▲ The file&apos;s list is incomplete. </source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>TrailChart</name>
    <message>
        <source>Error under the box</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From the input to the head. Click a layer.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR in the box:</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>━ so far</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>● alone</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} so far</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} alone</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} so far in the whole picture</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Truth</name>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save Ground Truth</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>Tuner</name>
    <message>
        <source>Tune</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>T&amp;une</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Loading the tuned model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tuning</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save the Tuned Model</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>nothing has been tuned</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Choose Build &gt; Tune first.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saving</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>TuningPanel</name>
    <message>
        <source>Most MACs in 16-bit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output SQNR to reach</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No more layers go to 16-bit once the output reaches this SQNR.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Use in Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Save As…</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Name the tuned model as the project&apos;s candidate.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>MACs in 16-bit, at most</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Aim for</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Steps</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Tune tries six steps, and keeps those that help on samples that it held out. It may take minutes.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a float model and some images to tune it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output SQNR {0:.1f} to {1:.1f} dB on {2} held-out samples; {3:.1%} of MACs in 16-bit. Wrote {4}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Split outputs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Equalization</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Range search</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bias correction</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Weight rounding</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>16-bit layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>kept</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>skipped</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>dropped</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Step</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Result</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Gain</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>What</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>ValuesTab</name>
    <message>
        <source>Side</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Notation</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Real</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stored</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Hex</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Values</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>channel {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>in quantization steps</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>shaded: saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>type to edit</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>VectorTab</name>
    <message>
        <source>Index</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Highest values</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>WatchesPanel</name>
    <message>
        <source>Watch a layer or tensor, or part of one: conv1[0, :, :, 3]</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Remove</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Watch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Shape</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Blue has just changed.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reference</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Mean</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Watches</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Open a model to watch its tensors.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading the watches</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:.4g} to {1:.4g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>not run yet</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>no value</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>WelcomePanel</name>
    <message>
        <source>Projects that you open are listed here.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop models, images or a project on this window to open them. {0} finds any command.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>Recent</source>
        <translation>最近打开</translation>
    </message>
    <message>
        <source>Find where a quantized network departs from its float original, why, and what fixes it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>From a float model and a few typical inputs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A folder with a ruyi.toml</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Look at a model, or compare two, without a project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A detector in TFLite, mapped to int8. Start here.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The same detector with two faults to find</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A Caffe classifier for an NNIE chip, with a mapper .cfg</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>An accelerometer model for TFLite Micro</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} (moved or deleted)</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>&amp;Remove from List</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>WhatIfCommands</name>
    <message>
        <source>Try Layer in &amp;16-Bit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Try Layer in Fl&amp;oat</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Use the Reference&apos;s Blob</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Undo What-If</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Keep What-If in Project</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Show the Value&apos;s Arithmetic</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Saving</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trying</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>WhatIfPanel</name>
    <message>
        <source>Precision</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Range</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>8-bit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>16-bit</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>float</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>as calibrated</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>from, to</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Lowest value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Highest value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Try</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>All samples</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Measure over all samples, and not only the one that is shown.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Trials</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Map a model, or open a float model and its quantized form, to try changes on it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A dump cannot be changed. Open the model that it came from.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Add a sample to try changes on.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Change</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layers run again</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output dB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Gain</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Select a layer.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>as mapped</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>as converted</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Give two numbers for the range, the lower first.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>No file changes until you keep it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>range by {0}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>range {0:g} to {1:g}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>back to the usual setting</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>before any change</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>other values, for this sample only</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Measuring</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>WkPanel</name>
    <message>
        <source>Temp buffer by layer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Layers</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Inputs and outputs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Inputs and Outputs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Drop a .wk file on the window to see what the vendor&apos;s mapper put in it.</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>A question mark means that the type&apos;s number is inferred</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Id</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Segment and id</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Type</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bits</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Of each output value</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Stride</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The row stride that the file records</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Delta</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>The smallest code, in 1/128 octaves</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Offset</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>In the temp buffer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Size</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Bytes in the temp buffer</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Segment</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Role</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Name</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Shape</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Reading</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>unknown</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>the functional simulator only</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0}: NNIE {1}, for {2}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Checksum correct</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Checksum wrong</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} · mapper {1} · segments: {2} · temp buffer {3:,} B · rows aligned to {4}</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>input</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>output</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>layers in running order</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>temp buffer, KiB</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0:,} bytes at {1:,}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>_Chart</name>
    <message>
        <source>Clips at {0:.4g} and {1:.4g}</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>_Lanes</name>
    <message>
        <source>instructions</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>parameters</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>inputs</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>scratch</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>outputs</source>
        <translation type="unfinished"></translation>
    </message>
</context>
<context>
    <name>_PicturePage</name>
    <message>
        <source>Previous sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>Next sample</source>
        <translation type="unfinished"></translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation type="unfinished">第 {0} 个，共 {1} 个</translation>
    </message>
</context>
</TS>
