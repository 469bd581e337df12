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
        <translation>最近的工程(&amp;E)</translation>
    </message>
    <message>
        <source>S&amp;ample Projects</source>
        <translation>示例工程(&amp;A)</translation>
    </message>
    <message>
        <source>E&amp;xport</source>
        <translation>导出(&amp;X)</translation>
    </message>
    <message>
        <source>Pan&amp;els</source>
        <translation>面板(&amp;E)</translation>
    </message>
    <message>
        <source>&amp;Layout</source>
        <translation>布局(&amp;L)</translation>
    </message>
    <message>
        <source>T&amp;heme</source>
        <translation>主题(&amp;H)</translation>
    </message>
    <message>
        <source>Lan&amp;guage</source>
        <translation>语言 / Language(&amp;G)</translation>
    </message>
    <message>
        <source>Con&amp;figuration</source>
        <translation>配置(&amp;F)</translation>
    </message>
    <message>
        <source>&amp;More</source>
        <translation>更多(&amp;M)</translation>
    </message>
</context>
<context>
    <name>Analyses</name>
    <message>
        <source>The project is not ready. Choose Run first.</source>
        <translation>工程尚未就绪。请先选择“运行”。</translation>
    </message>
    <message>
        <source>Comparing</source>
        <translation>正在比对</translation>
    </message>
    <message>
        <source>Judging the result</source>
        <translation>正在评判结果</translation>
    </message>
    <message>
        <source>Comparing with the board</source>
        <translation>正在与板端比较</translation>
    </message>
    <message>
        <source>Looking at the labels</source>
        <translation>正在对照标注</translation>
    </message>
    <message>
        <source>{0} was stopped, because its models or settings have changed.</source>
        <translation>“{0}”已停止，因为其模型或设置已更改。</translation>
    </message>
</context>
<context>
    <name>Appearance</name>
    <message>
        <source>As the &amp;System</source>
        <translation>跟随系统(&amp;S)</translation>
    </message>
    <message>
        <source>&amp;Light</source>
        <translation>浅色(&amp;L)</translation>
    </message>
    <message>
        <source>&amp;Dark</source>
        <translation>深色(&amp;D)</translation>
    </message>
    <message>
        <source>Add Ruyi to the Applications &amp;Menu</source>
        <translation>将 Ruyi 添加到应用程序菜单(&amp;M)</translation>
    </message>
    <message>
        <source>The language changes when the window next opens.</source>
        <translation>语言将在下次打开窗口时切换。</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>语言</translation>
    </message>
    <message>
        <source>&amp;Reopen Now</source>
        <translation>立即重新打开(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Later</source>
        <translation>稍后(&amp;L)</translation>
    </message>
    <message>
        <source>Ruyi is in the applications menu. To take it out, delete this file:

{0}</source>
        <translation>Ruyi 已添加到应用程序菜单。如需移除，请删除此文件：

{0}</translation>
    </message>
    <message>
        <source>Applications Menu</source>
        <translation>应用程序菜单</translation>
    </message>
</context>
<context>
    <name>ArenaChart</name>
    <message>
        <source>Arena by offset and lifetime</source>
        <translation>按偏移和生命周期显示的 Arena</translation>
    </message>
    <message>
        <source>tensor</source>
        <translation>张量</translation>
    </message>
    <message>
        <source>input or output</source>
        <translation>输入或输出</translation>
    </message>
    <message>
        <source>scratch</source>
        <translation>临时缓冲区</translation>
    </message>
    <message>
        <source>overlap</source>
        <translation>重叠</translation>
    </message>
    <message>
        <source>time, in ops</source>
        <translation>时间（算子序号）</translation>
    </message>
    <message>
        <source>offset, KiB</source>
        <translation>偏移（KiB）</translation>
    </message>
    <message>
        <source>head {0:,}</source>
        <translation>头部 {0:,}</translation>
    </message>
    <message>
        <source>lower bound {0:,}</source>
        <translation>下界 {0:,}</translation>
    </message>
    <message>
        <source>head {0:,}, the lower bound</source>
        <translation>头部 {0:,}，已达下界</translation>
    </message>
    <message>
        <source>{0:,} bytes at {1:,}</source>
        <translation>{0:,} 字节，偏移 {1:,}</translation>
    </message>
</context>
<context>
    <name>ArithmeticPanel</name>
    <message>
        <source>Steps</source>
        <translation>步骤</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>值</translation>
    </message>
    <message>
        <source>How</source>
        <translation>算法</translation>
    </message>
    <message>
        <source>Input at</source>
        <translation>输入位置</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Weight</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>Product</source>
        <translation>乘积</translation>
    </message>
    <message>
        <source>With the zero points taken off.</source>
        <translation>已减去零点。</translation>
    </message>
    <message>
        <source>Products</source>
        <translation>各项乘积</translation>
    </message>
    <message>
        <source>Working it out</source>
        <translation>正在计算</translation>
    </message>
    <message>
        <source>Run a sample, then click a value of a convolution or a fully connected layer.</source>
        <translation>请先运行一个样本，再单击卷积层或全连接层的某个值。</translation>
    </message>
    <message>
        <source>Select a convolution or a fully connected layer, and click a value of its output.</source>
        <translation>请选择卷积层或全连接层，再单击其输出中的某个值。</translation>
    </message>
    <message>
        <source>This layer has not run yet.</source>
        <translation>该层尚未运行。</translation>
    </message>
    <message>
        <source>Click a value in the Blob panel.</source>
        <translation>请在 Blob 面板中单击一个值。</translation>
    </message>
    <message>
        <source>, which stands for {0:.6g}</source>
        <translation>，对应实数 {0:.6g}</translation>
    </message>
    <message>
        <source>. The blob holds {0} instead.</source>
        <translation>。但 Blob 中的值是 {0}。</translation>
    </message>
</context>
<context>
    <name>AttentionTab</name>
    <message>
        <source>Order the heads by their error, largest at the top left.</source>
        <translation>按误差排列各个头，最大的在左上角。</translation>
    </message>
    <message>
        <source>Scale each head</source>
        <translation>每个头单独缩放</translation>
    </message>
    <message>
        <source>A row for each query, a column for each key. Double-click a head.</source>
        <translation>每行是一个查询，每列是一个键。双击可查看单个头。</translation>
    </message>
    <message>
        <source>Head {0}, query {1}, key {2}</source>
        <translation>头 {0}，查询 {1}，键 {2}</translation>
    </message>
</context>
<context>
    <name>Banner</name>
    <message>
        <source>Dismiss</source>
        <translation>关闭提示</translation>
    </message>
    <message>
        <source>Run in {0}</source>
        <translation>在 {0} 中运行</translation>
    </message>
    <message>
        <source>Open File</source>
        <translation>打开文件</translation>
    </message>
    <message>
        <source>The model could not be mapped.</source>
        <translation>模型转换失败。</translation>
    </message>
    <message>
        <source>The model that it was compiled from stands in. To check a device, drop its dumps.</source>
        <translation>当前由编译前的模型代为运行。要检查设备，请拖入它的 Dump。</translation>
    </message>
    <message>
        <source>The Edge TPU&apos;s own code has not run.</source>
        <translation>Edge TPU 自身的代码并未运行。</translation>
    </message>
    <message>
        <source>Until the candidate is ready, you see the reference.</source>
        <translation>待测模型就绪前，显示的是参考模型。</translation>
    </message>
    <message>
        <source>Mapping…</source>
        <translation>正在转换…</translation>
    </message>
    <message>
        <source>Drop its quantized form on the window, or let Map build one from the samples.</source>
        <translation>请将量化模型拖入窗口，或用“转换”根据样本生成一个。</translation>
    </message>
    <message>
        <source>Nothing to compare with.</source>
        <translation>没有可比对的模型。</translation>
    </message>
    <message>
        <source>Drop its float model on the window.</source>
        <translation>请将对应的浮点模型拖入窗口。</translation>
    </message>
    <message>
        <source>Map</source>
        <translation>转换</translation>
    </message>
    <message>
        <source>Drop an image, a folder of them or a .npy file on the window to run it.</source>
        <translation>将图片、图片文件夹或 .npy 文件拖入窗口即可运行。</translation>
    </message>
    <message>
        <source>No input yet.</source>
        <translation>还没有输入。</translation>
    </message>
    <message>
        <source>Add Samples…</source>
        <translation>添加样本…</translation>
    </message>
    <message>
        <source>Changed on disk: {0}.</source>
        <translation>磁盘上已更改：{0}。</translation>
    </message>
    <message>
        <source>These results are out of date.</source>
        <translation>当前结果已过期。</translation>
    </message>
    <message>
        <source>Reload</source>
        <translation>重新加载</translation>
    </message>
    <message>
        <source>{0} is missing.</source>
        <translation>找不到 {0}。</translation>
    </message>
    <message>
        <source>The project {0} expects it in {1}.</source>
        <translation>按工程 {0} 的设置，它应位于 {1}。</translation>
    </message>
    <message>
        <source>Also missing: {0}.</source>
        <translation>还缺少：{0}。</translation>
    </message>
    <message>
        <source>Locate…</source>
        <translation>定位…</translation>
    </message>
    <message>
        <source>The model needs its input sizes.</source>
        <translation>模型需要输入尺寸。</translation>
    </message>
    <message>
        <source>Set Sizes…</source>
        <translation>设置尺寸…</translation>
    </message>
    <message>
        <source>Only a device can run it. To run it here, drop the model that it was compiled from.</source>
        <translation>它只能在设备上运行。要在这里运行，请拖入编译前的模型。</translation>
    </message>
    <message>
        <source>Compiled for the Edge TPU.</source>
        <translation>已为 Edge TPU 编译。</translation>
    </message>
    <message>
        <source>Inspect</source>
        <translation>查看</translation>
    </message>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>On this sample:</source>
        <translation>在此样本上：</translation>
    </message>
    <message>
        <source>Read its code first: {0} would run it.</source>
        <translation>请先检查其中的代码：{0} 会运行它。</translation>
    </message>
    <message>
        <source>This project is not trusted yet.</source>
        <translation>尚未信任此工程。</translation>
    </message>
    <message>
        <source>Trust…</source>
        <translation>信任…</translation>
    </message>
    <message>
        <source>{0} and {1} more</source>
        <translation>{0} 及另外 {1} 个</translation>
    </message>
    <message>
        <source>Problems lists {0} more.</source>
        <translation>“问题”面板中还有 {0} 项。</translation>
    </message>
    <message>
        <source>These two do not belong together.</source>
        <translation>这两个模型不匹配。</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>显示</translation>
    </message>
    <message>
        <source>The graph shows a guess. Drop pictures or arrays, or set the sizes.</source>
        <translation>图中的尺寸是猜测值。请拖入图片或数组，或设置尺寸。</translation>
    </message>
    <message>
        <source>Judging the result…</source>
        <translation>正在评判结果…</translation>
    </message>
    <message>
        <source>The candidate goes wrong at {0}.</source>
        <translation>待测模型从 {0} 开始出错。</translation>
    </message>
    <message>
        <source>{0} is in another order.</source>
        <translation>{0} 的数据排布不同。</translation>
    </message>
    <message>
        <source>{0} is noisy.</source>
        <translation>{0} 噪声偏大。</translation>
    </message>
    <message>
        <source>{0} tensors compared.</source>
        <translation>已比对 {0} 个张量。</translation>
    </message>
    <message>
        <source>Output SQNR: {0}.</source>
        <translation>输出 SQNR：{0}。</translation>
    </message>
    <message>
        <source>Boxes at a score of {0:.2f}: {1} in the reference, {2} in the candidate.</source>
        <translation>得分阈值 {0:.2f} 下的检测框：参考模型 {1} 个，待测模型 {2} 个。</translation>
    </message>
    <message>
        <source>Boxes: {0} in the reference, {1} in the candidate.</source>
        <translation>检测框：参考模型 {0} 个，待测模型 {1} 个。</translation>
    </message>
</context>
<context>
    <name>BitView</name>
    <message>
        <source>before</source>
        <translation>链接前</translation>
    </message>
    <message>
        <source>after</source>
        <translation>链接后</translation>
    </message>
</context>
<context>
    <name>Blob</name>
    <message>
        <source>Histogram</source>
        <translation>直方图</translation>
    </message>
    <message>
        <source>Scatter</source>
        <translation>散点图</translation>
    </message>
    <message>
        <source>Plot</source>
        <translation>曲线</translation>
    </message>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>Board</source>
        <translation>板端</translation>
    </message>
    <message>
        <source>Board − simulation</source>
        <translation>板端 − 仿真</translation>
    </message>
</context>
<context>
    <name>BlobCommands</name>
    <message>
        <source>&amp;Edit Blob…</source>
        <translation>编辑 Blob(&amp;E)…</translation>
    </message>
    <message>
        <source>Load Blob from &amp;File…</source>
        <translation>从文件加载 Blob(&amp;F)…</translation>
    </message>
    <message>
        <source>&amp;Discard Edits</source>
        <translation>放弃修改(&amp;D)</translation>
    </message>
    <message>
        <source>Export &amp;Blob…</source>
        <translation>导出 Blob(&amp;B)…</translation>
    </message>
    <message>
        <source>Export Re&amp;ference&apos;s Blob…</source>
        <translation>导出参考模型的 Blob(&amp;F)…</translation>
    </message>
    <message>
        <source>Export &amp;Layer as a Model…</source>
        <translation>将该层导出为模型(&amp;L)…</translation>
    </message>
    <message>
        <source>Blobs (*.npy *.csv *.bin *.raw);;All files (*)</source>
        <translation>Blob (*.npy *.csv *.bin *.raw);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Load Blob</source>
        <translation>加载 Blob</translation>
    </message>
    <message>
        <source>NumPy, stored values (*.npy)</source>
        <translation>NumPy，量化值 (*.npy)</translation>
    </message>
    <message>
        <source>CSV, stored values (*.csv)</source>
        <translation>CSV，量化值 (*.csv)</translation>
    </message>
    <message>
        <source>NumPy, real values (*.npy)</source>
        <translation>NumPy，实数值 (*.npy)</translation>
    </message>
    <message>
        <source>CSV, real values (*.csv)</source>
        <translation>CSV，实数值 (*.csv)</translation>
    </message>
    <message>
        <source>Picture of the channels (*.png)</source>
        <translation>各通道的图像 (*.png)</translation>
    </message>
    <message>
        <source>Export Blob</source>
        <translation>导出 Blob</translation>
    </message>
    <message>
        <source>Export Layer</source>
        <translation>导出层</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
</context>
<context>
    <name>BlobPanel</name>
    <message>
        <source>Tensor</source>
        <translation>张量</translation>
    </message>
    <message>
        <source>All channels</source>
        <translation>全部通道</translation>
    </message>
    <message>
        <source>Channel </source>
        <translation>通道 </translation>
    </message>
    <message>
        <source>Channel</source>
        <translation>通道</translation>
    </message>
    <message>
        <source>Or double-click a channel; double-click again for all.</source>
        <translation>也可双击某个通道；再次双击显示全部通道。</translation>
    </message>
    <message>
        <source>Attention</source>
        <translation>注意力</translation>
    </message>
    <message>
        <source>Channels</source>
        <translation>通道</translation>
    </message>
    <message>
        <source>Plot</source>
        <translation>曲线</translation>
    </message>
    <message>
        <source>Outliers</source>
        <translation>离群值</translation>
    </message>
    <message>
        <source>Values</source>
        <translation>数值</translation>
    </message>
    <message>
        <source>Histogram</source>
        <translation>直方图</translation>
    </message>
    <message>
        <source>Scatter</source>
        <translation>散点图</translation>
    </message>
    <message>
        <source>Watch, edit, load or export</source>
        <translation>监视、编辑、加载或导出</translation>
    </message>
    <message>
        <source>Select a layer to see its values.</source>
        <translation>选择一层以查看其数值。</translation>
    </message>
    <message>
        <source>{0} (edited)</source>
        <translation>{0}（已修改）</translation>
    </message>
    <message>
        <source>Reading the blob</source>
        <translation>正在读取 Blob</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>This tensor is empty.</source>
        <translation>该张量为空。</translation>
    </message>
    <message>
        <source>This layer has not run yet.

Step (F10) or Run to Layer (Ctrl+F10) takes you there.</source>
        <translation>该层尚未运行。

可用“单步”(F10) 或“运行到该层”(Ctrl+F10) 执行到这里。</translation>
    </message>
    <message>
        <source>This subgraph did not run.

Weights can be chosen above.</source>
        <translation>该子图未被执行。

可在上方选择权重。</translation>
    </message>
    <message>
        <source>No values until a sample has run.

Weights can be chosen above.</source>
        <translation>运行样本后才有数值。

可在上方选择权重。</translation>
    </message>
    <message>
        <source>The dump has no file for this tensor.</source>
        <translation>Dump 中没有该张量的文件。</translation>
    </message>
    <message>
        <source>The run holds no value for this tensor.</source>
        <translation>本次运行中没有该张量的值。</translation>
    </message>
    <message>
        <source>“{0}” is not a number.</source>
        <translation>“{0}”不是数字。</translation>
    </message>
    <message>
        <source>The activation discards values below {0:.3g}</source>
        <translation>激活函数会丢弃低于 {0:.3g} 的值</translation>
    </message>
    <message>
        <source>Not in the dump: this is the reference&apos;s</source>
        <translation>Dump 中没有，此处显示参考值</translation>
    </message>
    <message>
        <source>No counterpart in the reference</source>
        <translation>参考模型中没有对应项</translation>
    </message>
    <message>
        <source>Point at a value to read it. Scroll to zoom.</source>
        <translation>鼠标悬停可读取数值，滚轮可缩放。</translation>
    </message>
</context>
<context>
    <name>Board</name>
    <message>
        <source>Compare with &amp;Board Dumps…</source>
        <translation>与板端 Dump 比对(&amp;B)…</translation>
    </message>
    <message>
        <source>&amp;Trust Plugins…</source>
        <translation>信任插件(&amp;T)…</translation>
    </message>
    <message>
        <source>Importing</source>
        <translation>正在导入</translation>
    </message>
    <message>
        <source>Reading the dumps</source>
        <translation>正在读取 Dump</translation>
    </message>
    <message>
        <source>The Board&apos;s Dumps</source>
        <translation>板端 Dump</translation>
    </message>
</context>
<context>
    <name>BoardPanel</name>
    <message>
        <source>quantization</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>layout</source>
        <translation>数据排布</translation>
    </message>
    <message>
        <source>board&apos;s input</source>
        <translation>板端输入</translation>
    </message>
    <message>
        <source>board&apos;s kernel</source>
        <translation>板端算子</translation>
    </message>
    <message>
        <source>Inspect Values</source>
        <translation>查看数值</translation>
    </message>
    <message>
        <source>Make the simulation the reference and the board the candidate.</source>
        <translation>以仿真为参考、板端为待测。</translation>
    </message>
    <message>
        <source>Back to All Three</source>
        <translation>返回三方比对</translation>
    </message>
    <message>
        <source>Float, simulation and board</source>
        <translation>浮点、仿真与板端</translation>
    </message>
    <message>
        <source>Comparing</source>
        <translation>正在比对</translation>
    </message>
    <message>
        <source>Sim to float</source>
        <translation>仿真对浮点</translation>
    </message>
    <message>
        <source>All that quantization has lost so far</source>
        <translation>量化到该层为止的累积损失</translation>
    </message>
    <message>
        <source>What quantizing this layer loses</source>
        <translation>仅量化该层造成的损失</translation>
    </message>
    <message>
        <source>Sim isolated</source>
        <translation>仿真单层</translation>
    </message>
    <message>
        <source>Board to float</source>
        <translation>板端对浮点</translation>
    </message>
    <message>
        <source>All that the board has lost so far</source>
        <translation>板端到该层为止的累积损失</translation>
    </message>
    <message>
        <source>Board to sim</source>
        <translation>板端对仿真</translation>
    </message>
    <message>
        <source>How far the board is from the simulation</source>
        <translation>板端与仿真的差距</translation>
    </message>
    <message>
        <source>The same, when both are fed the board&apos;s input</source>
        <translation>两者都以板端数据为输入时，板端与仿真的差距</translation>
    </message>
    <message>
        <source>Board isolated</source>
        <translation>板端单层</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Cause</source>
        <translation>原因</translation>
    </message>
    <message>
        <source>The simulation is now the reference, and the board is the candidate.</source>
        <translation>现在以仿真为参考、板端为待测。</translation>
    </message>
    <message>
        <source>Drop a folder of your board&apos;s dumps here, or use Tools &gt; Compare with Board Dumps.</source>
        <translation>请将板端 Dump 文件夹拖到此处，或使用“工具 &gt; 与板端 Dump 比对”。</translation>
    </message>
    <message>
        <source>Run the model on the input that the board was given.</source>
        <translation>请用与板端相同的输入运行模型。</translation>
    </message>
    <message>
        <source>Comparing…</source>
        <translation>正在比对…</translation>
    </message>
    <message>
        <source>SQNR in dB. The board dumped {0} of {1} tensors.</source>
        <translation>数值为 SQNR（dB）。共 {1} 个张量，板端导出了 {0} 个。</translation>
    </message>
    <message>
        <source>Sample: {0}</source>
        <translation>样本：{0}</translation>
    </message>
    <message>
        <source>agrees</source>
        <translation>一致</translation>
    </message>
    <message>
        <source>differs</source>
        <translation>不一致</translation>
    </message>
    <message>
        <source>Board</source>
        <translation>板端</translation>
    </message>
</context>
<context>
    <name>Box</name>
    <message>
        <source>{0}, with a score of {1:.2f}.</source>
        <translation>{0}，得分 {1:.2f}。</translation>
    </message>
    <message>
        <source>nothing</source>
        <translation>无</translation>
    </message>
    <message>
        <source>{0} scores {1} in the reference and {2} on the board.</source>
        <translation>{0} 在参考模型中得分 {1}，在板端得分 {2}。</translation>
    </message>
    <message>
        <source>{0} scores {1} in the reference and {2} in the candidate.</source>
        <translation>{0} 在参考模型中得分 {1}，在待测模型中得分 {2}。</translation>
    </message>
    <message>
        <source>class {0}</source>
        <translation>类别 {0}</translation>
    </message>
    <message>
        <source>It became {0}.</source>
        <translation>它变成了 {0}。</translation>
    </message>
    <message>
        <source>The two boxes have an IoU of {0:.2f}.</source>
        <translation>两个框的 IoU 为 {0:.2f}。</translation>
    </message>
    <message>
        <source>{0} The second comes from another cell or anchor; in this one it scores {1:.2f}.</source>
        <translation>{0}第二个框来自另一个网格或锚框；在当前位置其得分为 {1:.2f}。</translation>
    </message>
    <message>
        <source>Another class wins in that cell.</source>
        <translation>该网格中另一个类别得分更高。</translation>
    </message>
    <message>
        <source>Both pass the threshold, but one has moved or is suppressed by another box.</source>
        <translation>两者都超过阈值，但其中一个发生了偏移或被其他框抑制。</translation>
    </message>
    <message>
        <source>objectness</source>
        <translation>目标置信度</translation>
    </message>
    <message>
        <source>class score</source>
        <translation>类别得分</translation>
    </message>
    <message>
        <source>Its {0} went from {1:.3g} to {2:.3g}</source>
        <translation>其{0}从 {1:.3g} 变为 {2:.3g}</translation>
    </message>
    <message>
        <source> (at the head, from {0:.3g} to {1:.3g})</source>
        <translation>（在检测头处从 {0:.3g} 变为 {1:.3g}）</translation>
    </message>
    <message>
        <source>Proposal {0} of {1}.</source>
        <translation>{1} 的候选框 {0}。</translation>
    </message>
    <message>
        <source>Proposal {0}.</source>
        <translation>候选框 {0}。</translation>
    </message>
    <message>
        <source>Head {0} ({1}×{2}), row {3}, column {4}</source>
        <translation>检测头 {0}（{1}×{2}），第 {3} 行，第 {4} 列</translation>
    </message>
    <message>
        <source>, anchor {0}</source>
        <translation>，锚框 {0}</translation>
    </message>
    <message>
        <source>Under the box, the SQNR falls most at {0}, to {1}.</source>
        <translation>在该框区域内，SQNR 在 {0} 处下降最多，降至 {1}。</translation>
    </message>
    <message>
        <source>No layer is at fault by itself. Under the box, {0} adds most error ({1}).</source>
        <translation>没有哪一层单独出错。在该框区域内，{0} 引入的误差最大（{1}）。</translation>
    </message>
    <message>
        <source>{0} is wrong by itself ({1}).</source>
        <translation>{0} 本身有误（{1}）。</translation>
    </message>
    <message>
        <source>Corrected too, the score is {0:.2f}</source>
        <translation>再修正这一层后，得分为 {0:.2f}</translation>
    </message>
    <message>
        <source>With it corrected, the score is {0:.2f}</source>
        <translation>修正该层后，得分为 {0:.2f}</translation>
    </message>
    <message>
        <source>{0}: &lt;b&gt;the box is back&lt;/b&gt;.</source>
        <translation>{0}：&lt;b&gt;检测框已恢复&lt;/b&gt;。</translation>
    </message>
</context>
<context>
    <name>BoxMenu</name>
    <message>
        <source>Suppress Across Classes</source>
        <translation>跨类别抑制</translation>
    </message>
    <message>
        <source>Keep These Thresholds in the Project</source>
        <translation>将这些阈值保存到工程</translation>
    </message>
    <message>
        <source>Close the File of Boxes</source>
        <translation>关闭检测框文件</translation>
    </message>
    <message>
        <source>Discard Unsaved Boxes…</source>
        <translation>放弃未保存的框…</translation>
    </message>
    <message>
        <source>Save This Picture…</source>
        <translation>保存此图片…</translation>
    </message>
    <message>
        <source>Save All Pictures…</source>
        <translation>保存全部图片…</translation>
    </message>
    <message>
        <source>Export the Model&apos;s Boxes</source>
        <translation>导出模型的检测框</translation>
    </message>
    <message>
        <source>The boxes drawn since the last save will be lost.</source>
        <translation>上次保存之后绘制的框将会丢失。</translation>
    </message>
    <message>
        <source>Discard Unsaved Boxes?</source>
        <translation>放弃未保存的框？</translation>
    </message>
    <message>
        <source>&amp;Discard</source>
        <translation>放弃(&amp;D)</translation>
    </message>
    <message>
        <source>Save Picture</source>
        <translation>保存图片</translation>
    </message>
    <message>
        <source>Save All Pictures</source>
        <translation>保存全部图片</translation>
    </message>
    <message>
        <source>Export Boxes</source>
        <translation>导出检测框</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Saving</source>
        <translation>正在保存</translation>
    </message>
</context>
<context>
    <name>BoxPanel</name>
    <message>
        <source>What happened to the box</source>
        <translation>该框的变化过程</translation>
    </message>
    <message>
        <source>Raw values</source>
        <translation>原始值</translation>
    </message>
    <message>
        <source>Click a box in Results to see where it was read, and which layer lost it.</source>
        <translation>在“结果”中点击一个检测框，查看它从何处读出、在哪一层丢失。</translation>
    </message>
    <message>
        <source>Following the box…</source>
        <translation>正在追踪检测框…</translation>
    </message>
    <message>
        <source>In brackets is the stored integer. Click to see this value in the blob inspector.</source>
        <translation>括号内是存储的整数。单击可在 Blob 面板中查看该值。</translation>
    </message>
    <message>
        <source>Before the model&apos;s own decoding it is {0:.4g} in the reference, against {1:.4g}.</source>
        <translation>在模型自身解码之前，参考值为 {0:.4g}，对比值为 {1:.4g}。</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>Board</source>
        <translation>板端</translation>
    </message>
</context>
<context>
    <name>BoxViewModel</name>
    <message>
        <source>Reading</source>
        <translation>正在读取</translation>
    </message>
    <message>
        <source>Decoding</source>
        <translation>正在解码</translation>
    </message>
    <message>
        <source>Following the box</source>
        <translation>正在追踪检测框</translation>
    </message>
    <message>
        <source>The boxes in {0} make sense in both orders of coordinates. Which does it use?</source>
        <translation>{0} 中的框按两种坐标顺序都说得通。它使用的是哪一种？</translation>
    </message>
    <message>
        <source>Order of Coordinates</source>
        <translation>坐标顺序</translation>
    </message>
</context>
<context>
    <name>Breakpoints</name>
    <message>
        <source>always, before it runs</source>
        <translation>总是（运行之前）</translation>
    </message>
    <message>
        <source>NaN or infinity</source>
        <translation>NaN 或无穷大</translation>
    </message>
    <message>
        <source>cosine below {0:g}</source>
        <translation>余弦相似度低于 {0:g}</translation>
    </message>
    <message>
        <source>SQNR below {0:g} dB</source>
        <translation>SQNR 低于 {0:g} dB</translation>
    </message>
    <message>
        <source>saturation above {0:g}%</source>
        <translation>饱和率高于 {0:g}%</translation>
    </message>
    <message>
        <source>a value outside {0:g} to {1:g}</source>
        <translation>有值超出 {0:g} 至 {1:g}</translation>
    </message>
    <message>
        <source>a value below {0:g}</source>
        <translation>有值小于 {0:g}</translation>
    </message>
    <message>
        <source>a value above {0:g}</source>
        <translation>有值大于 {0:g}</translation>
    </message>
    <message>
        <source>one side is all zero or NaN</source>
        <translation>一方全为零或 NaN</translation>
    </message>
    <message>
        <source>{0:,} in the reference</source>
        <translation>参考模型中有 {0:,} 个</translation>
    </message>
    <message>
        <source>Stopped at the breakpoint before {0}.</source>
        <translation>已停在 {0} 之前的断点处。</translation>
    </message>
    <message>
        <source>Stopped after {0}: {1} ({2}).</source>
        <translation>已停在 {0} 之后：{1}（{2}）。</translation>
    </message>
</context>
<context>
    <name>BreakpointsPanel</name>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Condition</source>
        <translation>条件</translation>
    </message>
    <message>
        <source>cosine is below</source>
        <translation>余弦相似度低于</translation>
    </message>
    <message>
        <source>SQNR is below</source>
        <translation>SQNR 低于</translation>
    </message>
    <message>
        <source>saturation is above</source>
        <translation>饱和率高于</translation>
    </message>
    <message>
        <source>a value is NaN or infinite</source>
        <translation>有值为 NaN 或无穷大</translation>
    </message>
    <message>
        <source>a value is outside</source>
        <translation>有值超出</translation>
    </message>
    <message>
        <source>to</source>
        <translation>至</translation>
    </message>
    <message>
        <source>Add</source>
        <translation>添加</translation>
    </message>
    <message>
        <source>Run Samples</source>
        <translation>运行样本</translation>
    </message>
    <message>
        <source>Click to switch on or off</source>
        <translation>单击以启用或禁用</translation>
    </message>
    <message>
        <source>Stops on</source>
        <translation>中断条件</translation>
    </message>
    <message>
        <source>Status</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>Breakpoints</source>
        <translation>断点</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Stop after</source>
        <translation>中断于</translation>
    </message>
    <message>
        <source>if</source>
        <translation>条件</translation>
    </message>
    <message>
        <source>Lowest</source>
        <translation>下限</translation>
    </message>
    <message>
        <source>Highest</source>
        <translation>上限</translation>
    </message>
    <message>
        <source>Open a model to set breakpoints.</source>
        <translation>打开模型后即可设置断点。</translation>
    </message>
    <message>
        <source>any layer</source>
        <translation>任意层</translation>
    </message>
    <message>
        <source>Give a number.</source>
        <translation>请输入数字。</translation>
    </message>
    <message>
        <source>Give the lower limit first.</source>
        <translation>请先填下限，再填上限。</translation>
    </message>
    <message>
        <source>A cosine lies between -1 and 1.</source>
        <translation>余弦相似度应在 -1 到 1 之间。</translation>
    </message>
    <message>
        <source>Give a share from 0 to 100%.</source>
        <translation>请输入 0 到 100% 之间的比例。</translation>
    </message>
    <message>
        <source>F9, or a click left of a layer in the graph, stops before that layer. Run (F5) goes to the next stop.</source>
        <translation>按 F9 或在网络图中单击某层左侧，即可在该层之前中断。“运行”(F5) 会执行到下一个断点。</translation>
    </message>
    <message>
        <source>Leave one empty for no limit on that side.</source>
        <translation>留空表示该侧不设限。</translation>
    </message>
    <message>
        <source>not in this graph</source>
        <translation>不在此网络图中</translation>
    </message>
    <message>
        <source>needs a second model</source>
        <translation>需要第二个模型</translation>
    </message>
    <message>
        <source>needs a quantized model</source>
        <translation>需要量化模型</translation>
    </message>
    <message>
        <source>off</source>
        <translation>已禁用</translation>
    </message>
    <message>
        <source>stopped at {0}</source>
        <translation>已停在 {0}</translation>
    </message>
</context>
<context>
    <name>BufferPanel</name>
    <message>
        <source>Format</source>
        <translation>格式</translation>
    </message>
    <message>
        <source>Width</source>
        <translation>宽度</translation>
    </message>
    <message>
        <source>Height</source>
        <translation>高度</translation>
    </message>
    <message>
        <source>Stride</source>
        <translation>跨距</translation>
    </message>
    <message>
        <source>tight</source>
        <translation>紧密排列</translation>
    </message>
    <message>
        <source>Full range</source>
        <translation>全范围</translation>
    </message>
    <message>
        <source>Black is 0, as in a JPEG, and not 16, as in video</source>
        <translation>黑色为 0（同 JPEG），而不是 16（同视频）</translation>
    </message>
    <message>
        <source>Save Image…</source>
        <translation>保存图像…</translation>
    </message>
    <message>
        <source>Size</source>
        <translation>大小</translation>
    </message>
    <message>
        <source>Drop a .bgr, .rgb, .y or .yuv file on the window to see it.</source>
        <translation>将 .bgr、.rgb、.y 或 .yuv 文件拖入窗口即可查看。</translation>
    </message>
    <message>
        <source>Reading</source>
        <translation>正在读取</translation>
    </message>
    <message>
        <source>That is too large to show.</source>
        <translation>尺寸过大，无法显示。</translation>
    </message>
    <message>
        <source>{0}: {1:,} bytes, as this layout takes.</source>
        <translation>{0}：{1:,} 字节，与此排布相符。</translation>
    </message>
    <message>
        <source>▲ {0} has {1:,} bytes, but this layout takes {2:,}.</source>
        <translation>▲ {0} 有 {1:,} 字节，但此排布需要 {2:,} 字节。</translation>
    </message>
    <message>
        <source>({0}, {1}): R {2}, G {3}, B {4}</source>
        <translation>({0}, {1})：R {2}，G {3}，B {4}</translation>
    </message>
    <message>
        <source>Save Image</source>
        <translation>保存图像</translation>
    </message>
    <message>
        <source>Saving</source>
        <translation>正在保存</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
</context>
<context>
    <name>CallsPanel</name>
    <message>
        <source>Call</source>
        <translation>调用</translation>
    </message>
    <message>
        <source>Segment</source>
        <translation>分段</translation>
    </message>
    <message>
        <source>Frame</source>
        <translation>帧</translation>
    </message>
    <message>
        <source>Inputs</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Where</source>
        <translation>位置</translation>
    </message>
    <message>
        <source>Calls</source>
        <translation>调用</translation>
    </message>
    <message>
        <source>Debug</source>
        <translation>调试</translation>
    </message>
    <message>
        <source>Diagnose</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>Go to Source</source>
        <translation>转到源码</translation>
    </message>
    <message>
        <source>Run the models on the bytes that the program sent</source>
        <translation>用程序发送的字节运行模型</translation>
    </message>
    <message>
        <source>Hold what the program sent against the project&apos;s own samples</source>
        <translation>将程序发送的内容与项目自身的样本对照</translation>
    </message>
    <message>
        <source>Build &gt; Build and Run lists a board program&apos;s forward calls here.</source>
        <translation>“构建 &gt; 构建并运行”会在此列出板端程序的前向调用。</translation>
    </message>
    <message>
        <source>The program made no forward call.</source>
        <translation>程序没有进行前向调用。</translation>
    </message>
    <message>
        <source>Call {0}, frame {1} is open.</source>
        <translation>已打开调用 {0} 的第 {1} 帧。</translation>
    </message>
</context>
<context>
    <name>CandidateCommands</name>
    <message>
        <source>Export the &amp;Candidate…</source>
        <translation>导出待测模型(&amp;C)…</translation>
    </message>
    <message>
        <source>&amp;Rename the Candidate…</source>
        <translation>重命名待测模型(&amp;R)…</translation>
    </message>
    <message>
        <source>&amp;Delete the Candidate</source>
        <translation>删除待测模型(&amp;D)</translation>
    </message>
    <message>
        <source>Und&amp;o the Change of Candidates</source>
        <translation>撤销对待测模型的更改(&amp;O)</translation>
    </message>
    <message>
        <source>Rename the Candidate</source>
        <translation>重命名待测模型</translation>
    </message>
    <message>
        <source>Name:</source>
        <translation>名称：</translation>
    </message>
    <message>
        <source>Export the Candidate</source>
        <translation>导出待测模型</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>The export also writes {0}, which will be replaced.</source>
        <translation>导出还会写入 {0}，现有文件将被替换。</translation>
    </message>
    <message>
        <source>&amp;Replace</source>
        <translation>替换(&amp;R)</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>&amp;Use This Candidate</source>
        <translation>使用此待测模型(&amp;U)</translation>
    </message>
    <message>
        <source>&amp;Rename…</source>
        <translation>重命名(&amp;R)…</translation>
    </message>
    <message>
        <source>&amp;Delete</source>
        <translation>删除(&amp;D)</translation>
    </message>
</context>
<context>
    <name>Candidates</name>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Go back from {0}</source>
        <translation>从 {0} 返回</translation>
    </message>
    <message>
        <source>Rename {0} back</source>
        <translation>恢复 {0} 的原名</translation>
    </message>
    <message>
        <source>Bring {0} back</source>
        <translation>恢复 {0}</translation>
    </message>
    <message>
        <source>Saving</source>
        <translation>正在保存</translation>
    </message>
</context>
<context>
    <name>Cells</name>
    <message>
        <source>Error by layer and sample</source>
        <translation>各层在各样本上的误差</translation>
    </message>
</context>
<context>
    <name>CfgForm</name>
    <message>
        <source>not set</source>
        <translation>未设置</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Input {0}</source>
        <translation>输入 {0}</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Mapping</source>
        <translation>转换</translation>
    </message>
    <message>
        <source>Browse…</source>
        <translation>浏览…</translation>
    </message>
</context>
<context>
    <name>ChannelStrip</name>
    <message>
        <source>Error by channel</source>
        <translation>各通道误差</translation>
    </message>
    <message>
        <source>Channel {0}: RMS error {1:.3g}, {2:.0%} of the tensor&apos;s level</source>
        <translation>通道 {0}：均方根误差 {1:.3g}，为张量电平的 {2:.0%}</translation>
    </message>
</context>
<context>
    <name>ChannelsTab</name>
    <message>
        <source>View</source>
        <translation>视图</translation>
    </message>
    <message>
        <source>Side by side</source>
        <translation>并排</translation>
    </message>
    <message>
        <source>Flip</source>
        <translation>切换</translation>
    </message>
    <message>
        <source>Wipe</source>
        <translation>卷帘</translation>
    </message>
    <message>
        <source>On the photo</source>
        <translation>叠加在照片上</translation>
    </message>
    <message>
        <source>Space flips between the models.</source>
        <translation>按空格键在模型之间切换。</translation>
    </message>
    <message>
        <source>Worst first</source>
        <translation>最差优先</translation>
    </message>
    <message>
        <source>Order the channels by their error, largest at the top left.</source>
        <translation>按误差排列通道，误差最大的在左上角。</translation>
    </message>
    <message>
        <source>Scale each channel</source>
        <translation>逐通道缩放</translation>
    </message>
    <message>
        <source>Stretch each channel&apos;s colours to its own range.</source>
        <translation>按每个通道自身的范围拉伸颜色。</translation>
    </message>
    <message>
        <source>Options</source>
        <translation>选项</translation>
    </message>
    <message>
        <source>Clipped: {0}</source>
        <translation>截断：{0}</translation>
    </message>
    <message>
        <source>Mark in red the saturated values whose reference lies beyond the quantized range.</source>
        <translation>用红色标出已饱和、且参考值超出量化范围的值。</translation>
    </message>
    <message>
        <source>low</source>
        <translation>低</translation>
    </message>
    <message>
        <source>high</source>
        <translation>高</translation>
    </message>
    <message>
        <source>all zero</source>
        <translation>全零</translation>
    </message>
    <message>
        <source>constant</source>
        <translation>常量</translation>
    </message>
    <message>
        <source>NaN or ∞</source>
        <translation>NaN 或 ∞</translation>
    </message>
</context>
<context>
    <name>ClassBars</name>
    <message>
        <source>Classes</source>
        <translation>类别</translation>
    </message>
    <message>
        <source>class {0}</source>
        <translation>类别 {0}</translation>
    </message>
</context>
<context>
    <name>Commands</name>
    <message>
        <source>&amp;Export Comparison as CSV…</source>
        <translation>将比对结果导出为 CSV(&amp;E)…</translation>
    </message>
    <message>
        <source>&amp;Quit</source>
        <translation>退出(&amp;Q)</translation>
    </message>
    <message>
        <source>Copy Layer &amp;Name</source>
        <translation>复制层名(&amp;N)</translation>
    </message>
    <message>
        <source>&amp;Map</source>
        <translation>转换(&amp;M)</translation>
    </message>
    <message>
        <source>Map</source>
        <translation>转换</translation>
    </message>
    <message>
        <source>&amp;Cancel</source>
        <translation>取消(&amp;C)</translation>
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
        <translation>单步(&amp;S)</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步</translation>
    </message>
    <message>
        <source>Step &amp;Back</source>
        <translation>后退一步(&amp;B)</translation>
    </message>
    <message>
        <source>Back</source>
        <translation>后退</translation>
    </message>
    <message>
        <source>Run to &amp;Layer</source>
        <translation>运行到该层(&amp;L)</translation>
    </message>
    <message>
        <source>To Layer</source>
        <translation>到该层</translation>
    </message>
    <message>
        <source>Back to S&amp;tart</source>
        <translation>回到起点(&amp;T)</translation>
    </message>
    <message>
        <source>Next Layer in Tro&amp;uble</source>
        <translation>下一个异常层(&amp;U)</translation>
    </message>
    <message>
        <source>&amp;Previous Sample</source>
        <translation>上一个样本(&amp;P)</translation>
    </message>
    <message>
        <source>&amp;Next Sample</source>
        <translation>下一个样本(&amp;N)</translation>
    </message>
    <message>
        <source>&amp;About Ruyi</source>
        <translation>关于 Ruyi(&amp;A)</translation>
    </message>
    <message>
        <source>Export Comparison</source>
        <translation>导出比对结果</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>Ruyi {0}

A debugger for quantized neural networks.</source>
        <translation>Ruyi {0}

量化神经网络调试器。</translation>
    </message>
    <message>
        <source>About Ruyi</source>
        <translation>关于 Ruyi</translation>
    </message>
</context>
<context>
    <name>Comparison</name>
    <message>
        <source>Re&amp;ference&apos;s Names in Tables</source>
        <translation>表格中显示参考模型的名称(&amp;F)</translation>
    </message>
</context>
<context>
    <name>ComparisonPanel</name>
    <message>
        <source>Comparison</source>
        <translation>比对</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Status</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>Op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>ref. only</source>
        <translation>仅参考</translation>
    </message>
    <message>
        <source>unpaired</source>
        <translation>未配对</translation>
    </message>
    <message>
        <source>noisy</source>
        <translation>噪声大</translation>
    </message>
    <message>
        <source>wrong</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>Each layer&apos;s error is listed here once two models have run a sample.</source>
        <translation>两个模型运行样本后，这里会列出各层的误差。</translation>
    </message>
</context>
<context>
    <name>ConsolePanel</name>
    <message>
        <source>Console output</source>
        <translation>控制台输出</translation>
    </message>
    <message>
        <source>Python statement</source>
        <translation>Python 语句</translation>
    </message>
    <message>
        <source>Interrupt</source>
        <translation>中断</translation>
    </message>
    <message>
        <source>Clear</source>
        <translation>清空</translation>
    </message>
    <message>
        <source>In scope: {0}.</source>
        <translation>可用变量：{0}。</translation>
    </message>
    <message>
        <source>It has not stopped yet, and is left to end in the background.</source>
        <translation>语句尚未停止，将留在后台自行结束。</translation>
    </message>
    <message>
        <source>Tab completes, Up recalls, Shift+Enter adds a line</source>
        <translation>Tab 补全，↑ 调出历史，Shift+Enter 换行</translation>
    </message>
    <message>
        <source>Running. Ctrl+C interrupts.</source>
        <translation>正在运行。按 Ctrl+C 中断。</translation>
    </message>
</context>
<context>
    <name>Controller</name>
    <message>
        <source>this cannot be done inside a subgraph</source>
        <translation>无法在子图内执行此操作</translation>
    </message>
    <message>
        <source>Step out of it first.</source>
        <translation>请先跳出子图。</translation>
    </message>
    <message>
        <source>Mapping</source>
        <translation>正在转换</translation>
    </message>
    <message>
        <source>Opening</source>
        <translation>正在打开</translation>
    </message>
    <message>
        <source>Preparing</source>
        <translation>正在准备</translation>
    </message>
</context>
<context>
    <name>CostCharts</name>
    <message>
        <source>Estimated time by layer</source>
        <translation>各层估算耗时</translation>
    </message>
    <message>
        <source>Roofline</source>
        <translation>Roofline</translation>
    </message>
    <message>
        <source>layers in running order</source>
        <translation>层（按执行顺序）</translation>
    </message>
    <message>
        <source>µs</source>
        <translation>µs</translation>
    </message>
    <message>
        <source>ms</source>
        <translation>ms</translation>
    </message>
    <message>
        <source>MACs a DDR byte</source>
        <translation>MAC / DDR 字节</translation>
    </message>
    <message>
        <source>GMAC a second</source>
        <translation>GMAC / 秒</translation>
    </message>
</context>
<context>
    <name>CrashDialog</name>
    <message>
        <source>Unexpected Error</source>
        <translation>意外错误</translation>
    </message>
    <message>
        <source>Copy Details</source>
        <translation>复制详细信息</translation>
    </message>
    <message>
        <source>Ruyi ran into a fault of its own. You can go on working. Please report it with these details.</source>
        <translation>Ruyi 发生了内部错误，但不影响继续工作。反馈问题时请附上这些详细信息。</translation>
    </message>
</context>
<context>
    <name>DebugCommands</name>
    <message>
        <source>Run Sa&amp;mples Until a Condition Trips</source>
        <translation>运行样本直到条件触发(&amp;M)</translation>
    </message>
    <message>
        <source>Toggle Brea&amp;kpoint</source>
        <translation>切换断点(&amp;K)</translation>
    </message>
    <message>
        <source>Break on a &amp;Condition…</source>
        <translation>条件断点(&amp;C)…</translation>
    </message>
    <message>
        <source>&amp;Watch</source>
        <translation>监视(&amp;W)</translation>
    </message>
    <message>
        <source>Remove &amp;All Breakpoints</source>
        <translation>移除全部断点(&amp;A)</translation>
    </message>
    <message>
        <source>Add a condition first: a plain breakpoint stops every sample.</source>
        <translation>请先添加条件：普通断点在每个样本上都会中断。</translation>
    </message>
</context>
<context>
    <name>DecoderMenu</name>
    <message>
        <source>Decoder</source>
        <translation>解码器</translation>
    </message>
    <message>
        <source>Other Presets</source>
        <translation>其他预设</translation>
    </message>
    <message>
        <source>From a File…</source>
        <translation>从文件…</translation>
    </message>
    <message>
        <source>Anchors…</source>
        <translation>锚框…</translation>
    </message>
    <message>
        <source>Decoders (*.toml *.py)</source>
        <translation>解码器 (*.toml *.py)</translation>
    </message>
    <message>
        <source>Widths and heights, finest head first, as in 10,13 16,30 33,23:</source>
        <translation>宽和高，分辨率最高的检测头在前，例如 10,13 16,30 33,23：</translation>
    </message>
    <message>
        <source>Anchors</source>
        <translation>锚框</translation>
    </message>
</context>
<context>
    <name>DetectionPage</name>
    <message>
        <source>No decoder was recognised. Choose one if this is a detector; other models need none.</source>
        <translation>未识别出解码器。如果这是检测模型，请选择一个；其他模型不需要。</translation>
    </message>
    <message>
        <source>Boxes that {0} finds in the float model&apos;s outputs: {1}.</source>
        <translation>{0} 从浮点模型的输出中解码出 {1} 个框。</translation>
    </message>
</context>
<context>
    <name>Detections</name>
    <message>
        <source>Open Boxes</source>
        <translation>打开检测框文件</translation>
    </message>
    <message>
        <source>Boxes (*.json *.xml *.txt)</source>
        <translation>检测框 (*.json *.xml *.txt)</translation>
    </message>
    <message>
        <source>Open a Folder of Boxes</source>
        <translation>打开检测框文件夹</translation>
    </message>
    <message>
        <source>Open Bo&amp;xes…</source>
        <translation>打开检测框文件(&amp;X)…</translation>
    </message>
    <message>
        <source>Open a Folder of Boxes…</source>
        <translation>打开检测框文件夹…</translation>
    </message>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>Board</source>
        <translation>板端</translation>
    </message>
    <message>
        <source>Ground truth</source>
        <translation>真值</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>lost</source>
        <translation>丢失</translation>
    </message>
    <message>
        <source>new</source>
        <translation>新增</translation>
    </message>
    <message>
        <source>relabelled</source>
        <translation>类别改变</translation>
    </message>
    <message>
        <source>shifted</source>
        <translation>偏移</translation>
    </message>
    <message>
        <source>kept</source>
        <translation>保留</translation>
    </message>
    <message>
        <source>new false</source>
        <translation>新增误检</translation>
    </message>
    <message>
        <source>false</source>
        <translation>误检</translation>
    </message>
    <message>
        <source>false gone</source>
        <translation>误检消失</translation>
    </message>
    <message>
        <source>newly found</source>
        <translation>新检出</translation>
    </message>
    <message>
        <source>missed</source>
        <translation>漏检</translation>
    </message>
    <message>
        <source>{0} true, {1} false, {2} missed</source>
        <translation>正确 {0}，误检 {1}，漏检 {2}</translation>
    </message>
    <message>
        <source>{0} (true: {1})</source>
        <translation>{0}（真值：{1}）</translation>
    </message>
</context>
<context>
    <name>DetectionsPanel</name>
    <message>
        <source>Top </source>
        <translation>Top </translation>
    </message>
    <message>
        <source>Side by side</source>
        <translation>并排</translation>
    </message>
    <message>
        <source>Draw the ground truth</source>
        <translation>标注真值</translation>
    </message>
    <message>
        <source>Run all samples, and sort them by how much the models disagree</source>
        <translation>运行全部样本，并按模型间的差异大小排序</translation>
    </message>
    <message>
        <source>All samples as a grid</source>
        <translation>以网格显示全部样本</translation>
    </message>
    <message>
        <source>Decoder, files and pictures</source>
        <translation>解码器、文件和图片</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Grid</source>
        <translation>网格</translation>
    </message>
    <message>
        <source>Worst first</source>
        <translation>最差优先</translation>
    </message>
    <message>
        <source>Paused: Run (F5) for the result.</source>
        <translation>已暂停：按“运行”(F5) 得到结果。</translation>
    </message>
    <message>
        <source>Decoding…</source>
        <translation>正在解码…</translation>
    </message>
    <message>
        <source>Run an image or a video through a model to see its boxes, classes or mask here.

To draw a result file with no model, drop it on the window.</source>
        <translation>用模型运行图片或视频后，这里会显示检测框、类别或掩码。

如果只想绘制结果文件，无需模型，将它拖入窗口即可。</translation>
    </message>
    <message>
        <source>Decoder…</source>
        <translation>解码器…</translation>
    </message>
    <message>
        <source>Trust…</source>
        <translation>信任…</translation>
    </message>
    <message>
        <source>Anchors…</source>
        <translation>锚框…</translation>
    </message>
    <message>
        <source>The picture {0} was not found.</source>
        <translation>找不到图片 {0}。</translation>
    </message>
    <message>
        <source>Locate…</source>
        <translation>定位…</translation>
    </message>
    <message>
        <source>Unsaved boxes were recovered. Pictures with changes: {0}.</source>
        <translation>已恢复未保存的框，涉及 {0} 张图片。</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>The ground truth has unsaved changes.</source>
        <translation>真值有未保存的修改。</translation>
    </message>
    <message>
        <source>These outputs fit {0}. Choose the one that the model was trained as.</source>
        <translation>这些输出符合 {0}。请选择与模型训练时一致的那个。</translation>
    </message>
    <message>
        <source>If this model is a detector, choose its decoder.</source>
        <translation>如果这是检测模型，请选择解码器。</translation>
    </message>
    <message>
        <source>These are the published anchors of {0}. If the boxes have the wrong size, set the model&apos;s.</source>
        <translation>当前使用 {0} 公开发布的锚框。如果框的大小不对，请设置模型自己的锚框。</translation>
    </message>
    <message>
        <source>The masks differ in {0:.2%} of the pixels, shown in magenta.</source>
        <translation>两个掩码有 {0:.2%} 的像素不同，以品红色显示。</translation>
    </message>
    <message>
        <source>Locate the Pictures</source>
        <translation>定位图片</translation>
    </message>
</context>
<context>
    <name>DiagnosisCommands</name>
    <message>
        <source>&amp;Diagnose</source>
        <translation>诊断(&amp;D)</translation>
    </message>
    <message>
        <source>Diagnose</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>Diagnose the &amp;Sent Input…</source>
        <translation>诊断实际送入的输入(&amp;S)…</translation>
    </message>
    <message>
        <source>Save &amp;Report…</source>
        <translation>保存报告(&amp;R)…</translation>
    </message>
    <message>
        <source>Ranking the layers</source>
        <translation>正在对各层排序</translation>
    </message>
    <message>
        <source>Diagnosing</source>
        <translation>正在诊断</translation>
    </message>
    <message>
        <source>Repairing</source>
        <translation>正在修复</translation>
    </message>
    <message>
        <source>Writing the report</source>
        <translation>正在生成报告</translation>
    </message>
    <message>
        <source>Checking</source>
        <translation>正在检查</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>The first sample, as your application sent it to the model</source>
        <translation>应用程序实际送入模型的第一个样本</translation>
    </message>
    <message>
        <source>Save Report</source>
        <translation>保存报告</translation>
    </message>
</context>
<context>
    <name>DiagnosisPanel</name>
    <message>
        <source>Causes</source>
        <translation>原因</translation>
    </message>
    <message>
        <source>Effect on the result</source>
        <translation>对结果的影响</translation>
    </message>
    <message>
        <source>Fix</source>
        <translation>修复</translation>
    </message>
    <message>
        <source>Findings</source>
        <translation>诊断结果</translation>
    </message>
    <message>
        <source>Cause</source>
        <translation>原因</translation>
    </message>
    <message>
        <source>Details</source>
        <translation>详细信息</translation>
    </message>
    <message>
        <source>Open two models, and Ruyi says why they differ.</source>
        <translation>打开两个模型，Ruyi 会指出它们不一致的原因。</translation>
    </message>
    <message>
        <source>Diagnosing again…</source>
        <translation>正在重新诊断…</translation>
    </message>
    <message>
        <source>To look for causes, open a reference, a candidate and a sample.</source>
        <translation>要查找原因，请打开参考模型、待测模型和样本。</translation>
    </message>
    <message>
        <source>Choose Diagnose (Ctrl+D) to look for causes and rank the layers.</source>
        <translation>选择“诊断”(Ctrl+D) 以查找原因并对各层排序。</translation>
    </message>
    <message>
        <source>No fault found.</source>
        <translation>未发现问题。</translation>
    </message>
    <message>
        <source>Samples examined: {0}</source>
        <translation>已检查 {0} 个样本</translation>
    </message>
    <message>
        <source>Time budget</source>
        <translation>时间预算</translation>
    </message>
    <message>
        <source>Time budget. With more, Diagnose examines more samples and layers.</source>
        <translation>时间预算。预算越多，诊断检查的样本和层越多。</translation>
    </message>
    <message>
        <source>. Only the {0} noisiest layers were measured.</source>
        <translation>。仅测量了噪声最大的 {0} 层。</translation>
    </message>
    <message>
        <source>From the files alone. Diagnose runs the samples too.</source>
        <translation>仅根据文件得出。“诊断”还会运行样本。</translation>
    </message>
    <message>
        <source>Diagnosing…</source>
        <translation>正在诊断…</translation>
    </message>
    <message>
        <source>No finding, which is no all-clear.</source>
        <translation>没有发现，但这并不表示一切正常。</translation>
    </message>
    <message>
        <source>Ranking the layers…</source>
        <translation>正在对各层排序…</translation>
    </message>
    <message>
        <source>Diagnose ranks the layers if the reference is a float model.</source>
        <translation>参考模型为浮点模型时，诊断会对各层排序。</translation>
    </message>
    <message>
        <source>Go on with a repaired copy of the candidate. Its own file stays as it is.</source>
        <translation>改用待测模型修复后的副本继续，原文件保持不变。</translation>
    </message>
    <message>
        <source>Ruyi cannot repair this in the file, or needs the float model and Diagnose first.</source>
        <translation>Ruyi 无法在文件中修复此问题，或需要先提供浮点模型并运行“诊断”。</translation>
    </message>
    <message>
        <source>Confirmed.</source>
        <translation>已验证：</translation>
    </message>
    <message>
        <source>Tried.</source>
        <translation>已尝试：</translation>
    </message>
    <message>
        <source>Fix.</source>
        <translation>修复：</translation>
    </message>
    <message>
        <source>Why.</source>
        <translation>原理：</translation>
    </message>
    <message>
        <source>Also at:</source>
        <translation>还出现在：</translation>
    </message>
    <message>
        <source>For the target: {0}</source>
        <translation>目标平台：{0}</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>占比</translation>
    </message>
    <message>
        <source>Of all the result&apos;s error.</source>
        <translation>占最终结果总误差的比例。</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>If only its weights were.</source>
        <translation>仅量化该层的权重时。</translation>
    </message>
    <message>
        <source>Activations</source>
        <translation>激活值</translation>
    </message>
    <message>
        <source>If only its activations were.</source>
        <translation>仅量化该层的激活值时。</translation>
    </message>
    <message>
        <source>Rounding</source>
        <translation>舍入</translation>
    </message>
    <message>
        <source>If its activations were only rounded.</source>
        <translation>仅对该层的激活值做舍入时。</translation>
    </message>
    <message>
        <source>Clipping</source>
        <translation>截断</translation>
    </message>
    <message>
        <source>If its activations were only clipped.</source>
        <translation>仅对该层的激活值做截断时。</translation>
    </message>
</context>
<context>
    <name>Diff</name>
    <message>
        <source>&amp;Diff with the Reference</source>
        <translation>与参考模型比较结构(&amp;D)</translation>
    </message>
    <message>
        <source>Diff with &amp;Another Model…</source>
        <translation>与其他模型比较结构(&amp;A)…</translation>
    </message>
</context>
<context>
    <name>DiffPanel</name>
    <message>
        <source>added</source>
        <translation>新增</translation>
    </message>
    <message>
        <source>removed</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>changed</source>
        <translation>更改</translation>
    </message>
    <message>
        <source>same</source>
        <translation>相同</translation>
    </message>
    <message>
        <source>name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>attributes</source>
        <translation>属性</translation>
    </message>
    <message>
        <source>wiring</source>
        <translation>连接</translation>
    </message>
    <message>
        <source>types</source>
        <translation>类型</translation>
    </message>
    <message>
        <source>shapes</source>
        <translation>形状</translation>
    </message>
    <message>
        <source>scales</source>
        <translation>缩放系数</translation>
    </message>
    <message>
        <source>weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>显示</translation>
    </message>
    <message>
        <source>Any difference</source>
        <translation>所有差异</translation>
    </message>
    <message>
        <source>Added, removed, rewired</source>
        <translation>新增、删除、连接变化</translation>
    </message>
    <message>
        <source>Attributes</source>
        <translation>属性</translation>
    </message>
    <message>
        <source>Types and scales</source>
        <translation>类型和缩放系数</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>All layers</source>
        <translation>全部层</translation>
    </message>
    <message>
        <source>Another Model…</source>
        <translation>其他模型…</translation>
    </message>
    <message>
        <source>Layers</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>Changes</source>
        <translation>更改</translation>
    </message>
    <message>
        <source>What</source>
        <translation>内容</translation>
    </message>
    <message>
        <source>Old</source>
        <translation>旧</translation>
    </message>
    <message>
        <source>New</source>
        <translation>新</translation>
    </message>
    <message>
        <source>Models ({0});;All files (*)</source>
        <translation>模型 ({0});;所有文件 (*)</translation>
    </message>
    <message>
        <source>The Old Model</source>
        <translation>旧模型</translation>
    </message>
    <message>
        <source>Open a model to see how it differs from another.</source>
        <translation>打开一个模型，查看它与另一个模型的差异。</translation>
    </message>
    <message>
        <source>Choose another model, such as an earlier export, to see what has changed.</source>
        <translation>选择另一个模型（例如较早导出的版本），查看有哪些变化。</translation>
    </message>
    <message>
        <source>Comparing…</source>
        <translation>正在比对…</translation>
    </message>
    <message>
        <source>Comparing the models</source>
        <translation>正在比较模型</translation>
    </message>
    <message>
        <source>No difference in layers, attributes, scales or weights</source>
        <translation>层、属性、缩放系数和权重均无差异</translation>
    </message>
    <message>
        <source>Diff</source>
        <translation>模型差异</translation>
    </message>
    <message>
        <source>layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source> (subgraph {0})</source>
        <translation>（子图 {0}）</translation>
    </message>
</context>
<context>
    <name>DrawingBar</name>
    <message>
        <source>Class of the box</source>
        <translation>框的类别</translation>
    </message>
    <message>
        <source>The class of the selected box and of new ones. Type a name for a new class.</source>
        <translation>所选框和新建框的类别。输入名称可新建类别。</translation>
    </message>
    <message>
        <source>Accept</source>
        <translation>采用</translation>
    </message>
    <message>
        <source>Take a model&apos;s boxes as a start</source>
        <translation>以某个模型的检测框为起点</translation>
    </message>
    <message>
        <source>Delete the box (Del)</source>
        <translation>删除框 (Del)</translation>
    </message>
    <message>
        <source>Undo (Ctrl+Z)</source>
        <translation>撤销 (Ctrl+Z)</translation>
    </message>
    <message>
        <source>Redo (Ctrl+Y)</source>
        <translation>重做 (Ctrl+Y)</translation>
    </message>
    <message>
        <source>Save the ground truth (Ctrl+S)</source>
        <translation>保存真值 (Ctrl+S)</translation>
    </message>
</context>
<context>
    <name>EditDialog</name>
    <message>
        <source>Edit Blob</source>
        <translation>编辑 Blob</translation>
    </message>
    <message>
        <source>All values, or an index such as [..., 3]</source>
        <translation>全部数值，或输入索引，如 [..., 3]</translation>
    </message>
    <message>
        <source>Set to</source>
        <translation>设为</translation>
    </message>
    <message>
        <source>Add</source>
        <translation>加上</translation>
    </message>
    <message>
        <source>Multiply by</source>
        <translation>乘以</translation>
    </message>
    <message>
        <source>Set the stored value to</source>
        <translation>将量化值设为</translation>
    </message>
    <message>
        <source>Blob</source>
        <translation>Blob</translation>
    </message>
    <message>
        <source>&amp;Where</source>
        <translation>位置(&amp;W)</translation>
    </message>
    <message>
        <source>&amp;Change</source>
        <translation>操作(&amp;C)</translation>
    </message>
    <message>
        <source>&amp;Number</source>
        <translation>数值(&amp;N)</translation>
    </message>
    <message>
        <source>Give a number, such as 0.5 or -1e3.</source>
        <translation>请输入数字，如 0.5 或 -1e3。</translation>
    </message>
    <message>
        <source>Changes {0:,} of {1:,} values, and runs the layers after it again.</source>
        <translation>将修改 {1:,} 个值中的 {0:,} 个，并重新运行后续各层。</translation>
    </message>
    <message>
        <source>This tensor holds {0:.4g} to {1:.4g}.</source>
        <translation>该张量可表示 {0:.4g} 至 {1:.4g}。</translation>
    </message>
</context>
<context>
    <name>EditorCommands</name>
    <message>
        <source>&amp;New File…</source>
        <translation>新建文件(&amp;N)…</translation>
    </message>
    <message>
        <source>Edit a &amp;File…</source>
        <translation>编辑文件(&amp;F)…</translation>
    </message>
    <message>
        <source>&amp;Save</source>
        <translation>保存(&amp;S)</translation>
    </message>
    <message>
        <source>Save As…</source>
        <translation>另存为…</translation>
    </message>
    <message>
        <source>Save A&amp;ll</source>
        <translation>全部保存(&amp;L)</translation>
    </message>
    <message>
        <source>Save and Reload</source>
        <translation>保存并重新加载</translation>
    </message>
    <message>
        <source>Revert to Saved</source>
        <translation>还原为已保存的版本</translation>
    </message>
    <message>
        <source>Close File</source>
        <translation>关闭文件</translation>
    </message>
    <message>
        <source>&amp;Undo</source>
        <translation>撤销(&amp;U)</translation>
    </message>
    <message>
        <source>&amp;Redo</source>
        <translation>重做(&amp;R)</translation>
    </message>
    <message>
        <source>Find and Replace in File</source>
        <translation>在文件中查找和替换</translation>
    </message>
    <message>
        <source>&amp;Go to Line…</source>
        <translation>转到行(&amp;G)…</translation>
    </message>
    <message>
        <source>Toggle &amp;Comment</source>
        <translation>切换注释(&amp;C)</translation>
    </message>
    <message>
        <source>Next File</source>
        <translation>下一个文件</translation>
    </message>
    <message>
        <source>Previous File</source>
        <translation>上一个文件</translation>
    </message>
    <message>
        <source>Cannot Edit</source>
        <translation>无法编辑</translation>
    </message>
    <message>
        <source>New File</source>
        <translation>新建文件</translation>
    </message>
    <message>
        <source>Edit a File</source>
        <translation>编辑文件</translation>
    </message>
</context>
<context>
    <name>EditorPanel</name>
    <message>
        <source>Open files</source>
        <translation>已打开的文件</translation>
    </message>
    <message>
        <source>Open a file from the Project panel, or with File &gt; Edit a File.</source>
        <translation>请从“工程”面板打开文件，或使用“文件 &gt; 编辑文件”。</translation>
    </message>
    <message>
        <source>Close File</source>
        <translation>关闭文件</translation>
    </message>
</context>
<context>
    <name>Engine</name>
    <message>
        <source> (likewise for {0} more files)</source>
        <translation>（另有 {0} 个文件也是如此）</translation>
    </message>
    <message>
        <source> ({0:.3g}% overall)</source>
        <translation>（整体 {0:.3g}%）</translation>
    </message>
    <message>
        <source> Feed it the state that the model itself gives from step to step, and not zeros.</source>
        <translation>应输入模型自己逐步给出的状态，而不是全零。</translation>
    </message>
    <message>
        <source> Frameworks round a pooled size differently, and pad on different sides.</source>
        <translation>各框架对池化输出尺寸的取整方式不同，填充的位置也不同。</translation>
    </message>
    <message>
        <source> One more layer has this too.</source>
        <translation>另有 1 层也有此问题。</translation>
    </message>
    <message>
        <source> That is mean {0} and scale {1}.</source>
        <translation>这相当于均值 {0}、缩放系数 {1}。</translation>
    </message>
    <message>
        <source> The model begins with its own {0}, so it may normalize its input already.</source>
        <translation>模型开头自带 {0}，可能已经对输入做了归一化。</translation>
    </message>
    <message>
        <source> and {0} more</source>
        <translation> 及另外 {0} 个</translation>
    </message>
    <message>
        <source> {0} more layers have this too.</source>
        <translation>另有 {0} 层也有此问题。</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; ran {1}</source>
        <translation>“{0}”的运行次数：{1}</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; takes layers over {1} times as far as the other samples, so tuning set it aside</source>
        <translation>“{0}”使某些层的数值达到其他样本的 {1} 倍以上，调优时已将其排除</translation>
    </message>
    <message>
        <source>, and </source>
        <translation>；</translation>
    </message>
    <message>
        <source>, and {0:.0%} of its values are clipped</source>
        <translation>，且 {0:.0%} 的值被截断</translation>
    </message>
    <message>
        <source>, in one of the {0} layers since the last dump</source>
        <translation>，问题出在上一个 Dump 之后的 {0} 层之一</translation>
    </message>
    <message>
        <source>, so it would be a sum inside the kernel that overflows.</source>
        <translation>，因此溢出的应是算子内部的求和。</translation>
    </message>
    <message>
        <source>, unless the board&apos;s &apos;{0}&apos;, which it did not dump, is another</source>
        <translation>，除非板端未导出的“{0}”本身就不同</translation>
    </message>
    <message>
        <source>, where the float model has {0:.4g}</source>
        <translation>，而浮点模型中为 {0:.4g}</translation>
    </message>
    <message>
        <source>, where {0} with bilinear interpolation is expected</source>
        <translation>，而期望的是 {0} 加双线性插值</translation>
    </message>
    <message>
        <source>, which it reports as &apos;Hybrid models are not supported&apos;</source>
        <translation>（报错为“Hybrid models are not supported”）</translation>
    </message>
    <message>
        <source>, which overflows on a device that computes in float16, as GPUs do.</source>
        <translation>，在 GPU 等以 float16 计算的设备上会溢出。</translation>
    </message>
    <message>
        <source>, with {0:,} MACs</source>
        <translation>，共 {0:,} 次 MAC</translation>
    </message>
    <message>
        <source>, wrapped to int32</source>
        <translation>，按 int32 回绕</translation>
    </message>
    <message>
        <source>.</source>
        <translation>。</translation>
    </message>
    <message>
        <source>1 image</source>
        <translation>1 张图像</translation>
    </message>
    <message>
        <source>1 sample</source>
        <translation>1 个样本</translation>
    </message>
    <message>
        <source>16-bit</source>
        <translation>16 位</translation>
    </message>
    <message>
        <source>16-bit on layers whose names end in _hp</source>
        <translation>名称以 _hp 结尾的层使用 16 位</translation>
    </message>
    <message>
        <source>20.12 fixed point</source>
        <translation>20.12 定点</translation>
    </message>
    <message>
        <source>20.12 tensor</source>
        <translation>20.12 定点张量</translation>
    </message>
    <message>
        <source>8-bit</source>
        <translation>8 位</translation>
    </message>
    <message>
        <source>8-bit grey or planar colour</source>
        <translation>8 位灰度或平面彩色</translation>
    </message>
    <message>
        <source>; the last {0} are left out</source>
        <translation>；最后 {0} 个被略去</translation>
    </message>
    <message>
        <source>; too little to give up calibrating on the held-out samples</source>
        <translation>；提升太小，不值得为此放弃用留出样本校准</translation>
    </message>
    <message>
        <source>; {0} left out</source>
        <translation>；未使用 {0}</translation>
    </message>
    <message>
        <source>A bias is stored in units of input scale times weight scale. Weights that are almost zero make that unit so small that the bias overflows, and the channel is then wrong by a constant for every input.</source>
        <translation>偏置以“输入缩放系数 × 权重缩放系数”为单位存储。权重接近零时，这个单位极小，偏置便会溢出，该通道对任何输入都会差一个常数。</translation>
    </message>
    <message>
        <source>A binaryproto mean image, or one mean a line.</source>
        <translation>binaryproto 均值图像，或每行一个通道均值。</translation>
    </message>
    <message>
        <source>A concatenation has one scale, which its widest input sets. A narrow one, such as scores beside boxes, is rounded to a few values or to zero, while cosine and SQNR over the whole tensor stay excellent.</source>
        <translation>Concat 只有一个缩放系数，由范围最宽的输入决定。范围窄的输入（如与框坐标拼在一起的得分）会被舍入成少数几个值甚至零，而整个张量的余弦相似度和 SQNR 依然很好。</translation>
    </message>
    <message>
        <source>A folder gives files of one kind. Name other files or subfolders as further inputs.</source>
        <translation>一个文件夹只提供一种文件。请把其他文件或子文件夹作为另外的输入。</translation>
    </message>
    <message>
        <source>A runner must return every output, under its name.</source>
        <translation>运行器必须按名称返回每个输出。</translation>
    </message>
    <message>
        <source>An input scale has been folded into this layer in one model and not in the other. </source>
        <translation>一个模型把输入缩放融合进了该层，另一个没有。</translation>
    </message>
    <message>
        <source>B, G and R interleaved</source>
        <translation>B、G、R 交织</translation>
    </message>
    <message>
        <source>Bias in accumulator units</source>
        <translation>偏置（以累加器为单位）</translation>
    </message>
    <message>
        <source>Bias scale over input scale times weight scale</source>
        <translation>偏置缩放系数 ÷（输入 × 权重缩放系数）</translation>
    </message>
    <message>
        <source>Broken: {0}</source>
        <translation>失效：{0}</translation>
    </message>
    <message>
        <source>Caffe dumps</source>
        <translation>Caffe Dump</translation>
    </message>
    <message>
        <source>Calibrate again on 100 or more samples like those in use, through the same preprocessing.</source>
        <translation>用 100 个以上与实际使用相似的样本，经相同的预处理，重新校准。</translation>
    </message>
    <message>
        <source>Calibrate again on inputs that reach this layer, and check the float model for dead or infinite values here.</source>
        <translation>用能激活该层的输入重新校准，并检查浮点模型在这里是否全零或出现无穷大。</translation>
    </message>
    <message>
        <source>Calibrate again with min-max and no percentile, on 100 or more samples like those in use.</source>
        <translation>用 100 个以上与实际使用相似的样本，以 min-max（不取百分位）重新校准。</translation>
    </message>
    <message>
        <source>Calibrating</source>
        <translation>正在校准</translation>
    </message>
    <message>
        <source>Calibration boxes, as rows of: image x0 y0 x1 y1.</source>
        <translation>校准用的框，每行格式：image x0 y0 x1 y1。</translation>
    </message>
    <message>
        <source>Calibration data: an image&apos;s path, or a whole tensor, a line.</source>
        <translation>校准数据：每行一个图片路径，或一个完整张量。</translation>
    </message>
    <message>
        <source>Calibration saw smaller values than these samples give, and what lies beyond the range is cut off.</source>
        <translation>校准时的数值小于这些样本产生的数值，超出范围的部分被截断。</translation>
    </message>
    <message>
        <source>Capture it again, perhaps at a lower baud rate.</source>
        <translation>请重新采集，必要时降低波特率。</translation>
    </message>
    <message>
        <source>Check that the candidate was converted from this very reference.</source>
        <translation>请确认待测模型正是由该参考模型转换而来。</translation>
    </message>
    <message>
        <source>Check that they were made with this model.</source>
        <translation>请确认它们是用此模型生成的。</translation>
    </message>
    <message>
        <source>Checking</source>
        <translation>正在检查</translation>
    </message>
    <message>
        <source>Choose a value of a convolution, a depthwise convolution or a fully connected layer.</source>
        <translation>请选择卷积层、深度卷积层或全连接层的某个值。</translation>
    </message>
    <message>
        <source>Choose it as the runner, in the project&apos;s settings or with --runner {0}.</source>
        <translation>请在项目设置中或用 --runner {0} 将它选为运行器。</translation>
    </message>
    <message>
        <source>Choose one of {0}, or install the package that adds it.</source>
        <translation>请从 {0} 中选择，或安装提供它的软件包。</translation>
    </message>
    <message>
        <source>Choose the runner {0} for this one.</source>
        <translation>请为该模型选择运行器 {0}。</translation>
    </message>
    <message>
        <source>Compare this layer&apos;s attributes and constants in the two models, and convert it again.</source>
        <translation>比较两个模型中该层的属性和常量，然后重新转换。</translation>
    </message>
    <message>
        <source>Comparing</source>
        <translation>正在比对</translation>
    </message>
    <message>
        <source>Comparing the layers</source>
        <translation>正在比较各层</translation>
    </message>
    <message>
        <source>Comparing with the board</source>
        <translation>正在与板端比对</translation>
    </message>
    <message>
        <source>Computed in float on the reference&apos;s input, it matches the reference at only {0:.1f} dB.</source>
        <translation>以参考模型的数据为输入并用浮点计算，它与参考模型的吻合度也只有 {0:.1f} dB。</translation>
    </message>
    <message>
        <source>Convert it again so that it does as the reference does.</source>
        <translation>重新转换，使其与参考模型的做法一致。</translation>
    </message>
    <message>
        <source>Convert it again.</source>
        <translation>请重新转换。</translation>
    </message>
    <message>
        <source>Convert the model again.</source>
        <translation>请重新转换模型。</translation>
    </message>
    <message>
        <source>Convert the model with another output type.</source>
        <translation>用其他输出类型转换模型。</translation>
    </message>
    <message>
        <source>Convert the model with every input size fixed, and a batch of 1.</source>
        <translation>转换模型时固定所有输入尺寸，批大小设为 1。</translation>
    </message>
    <message>
        <source>Convert the model with every input size fixed, the batch too.</source>
        <translation>转换模型时固定所有输入尺寸，包括批大小。</translation>
    </message>
    <message>
        <source>Convert the model with the input size that you need.</source>
        <translation>按所需的输入尺寸转换模型。</translation>
    </message>
    <message>
        <source>Convert with the tensor&apos;s own scale, zero point and type, and round and clamp before casting.</source>
        <translation>用张量自己的缩放系数、零点和类型做换算，并在类型转换之前先舍入和限幅。</translation>
    </message>
    <message>
        <source>Copy it there, or correct {0}.</source>
        <translation>请将它复制到该位置，或修改 {0}。</translation>
    </message>
    <message>
        <source>Copy row by row, stepping by the stride that the buffer reports.</source>
        <translation>按缓冲区给出的跨距（stride）逐行复制。</translation>
    </message>
    <message>
        <source>Correct its padding, stride or rounding mode, or pad and crop explicitly.</source>
        <translation>修正其填充、步长或取整方式，或显式地填充和裁剪。</translation>
    </message>
    <message>
        <source>Correct {0} to {1}.</source>
        <translation>请将 {0}改为 {1}。</translation>
    </message>
    <message>
        <source>Correcting biases</source>
        <translation>正在校正偏置</translation>
    </message>
    <message>
        <source>Correcting layers</source>
        <translation>正在修正各层</translation>
    </message>
    <message>
        <source>Correlation of the input&apos;s channels</source>
        <translation>输入各通道的相关系数</translation>
    </message>
    <message>
        <source>Correlation of the weights&apos; input channels</source>
        <translation>权重各输入通道的相关系数</translation>
    </message>
    <message>
        <source>Cut the model before it, or register it as a custom op.</source>
        <translation>请在它之前截断模型，或将其注册为自定义算子。</translation>
    </message>
    <message>
        <source>Degraded: {0}</source>
        <translation>精度下降：{0}</translation>
    </message>
    <message>
        <source>Detecting</source>
        <translation>正在检测</translation>
    </message>
    <message>
        <source>Drawing boxes</source>
        <translation>正在绘制检测框</translation>
    </message>
    <message>
        <source>Each channel has the reference&apos;s weights in another order, as when a map is flattened as H-W-C for C-H-W.</source>
        <translation>每个通道的权重与参考模型相同但顺序不同，例如特征图按 H-W-C 而不是 C-H-W 展平。</translation>
    </message>
    <message>
        <source>Each channel&apos;s largest value</source>
        <translation>各通道的最大值</translation>
    </message>
    <message>
        <source>Each channel&apos;s largest weight</source>
        <translation>各通道的最大权重</translation>
    </message>
    <message>
        <source>Each is more exact so. For a compiler that wants every op quantized, forbid keeping parts wider.</source>
        <translation>这样更精确。若编译器要求量化每个算子，请禁止自动保留更高精度。</translation>
    </message>
    <message>
        <source>Each layer&apos;s output scale</source>
        <translation>各层输出的缩放系数</translation>
    </message>
    <message>
        <source>Either the capture ended early, or the board crashed or hung in that layer.</source>
        <translation>可能是采集提前结束，也可能是开发板在该层崩溃或卡死。</translation>
    </message>
    <message>
        <source>Equalizing channels</source>
        <translation>正在均衡各通道</translation>
    </message>
    <message>
        <source>Examining samples</source>
        <translation>正在检查样本</translation>
    </message>
    <message>
        <source>Export it and flash it again.</source>
        <translation>请重新导出并烧录。</translation>
    </message>
    <message>
        <source>Export it in float32.</source>
        <translation>请以 float32 导出。</translation>
    </message>
    <message>
        <source>Export the model to ONNX from its framework, and map that file.</source>
        <translation>请从训练框架导出 ONNX，再映射该文件。</translation>
    </message>
    <message>
        <source>Float values and the stored range</source>
        <translation>浮点数值与量化范围</translation>
    </message>
    <message>
        <source>Follow the fix in the tool that made the model.</source>
        <translation>请在生成该模型的工具中按建议修改。</translation>
    </message>
    <message>
        <source>Following the box</source>
        <translation>正在追踪检测框</translation>
    </message>
    <message>
        <source>Following the sequence</source>
        <translation>正在运行序列</translation>
    </message>
    <message>
        <source>For ranges that are exactly the board&apos;s, list images that have been fitted already.</source>
        <translation>若要使范围与板端完全一致，请列出已调整好尺寸的图片。</translation>
    </message>
    <message>
        <source>For {0}.</source>
        <translation>适用于 {0}。</translation>
    </message>
    <message>
        <source>From the same input it gives {0}, where the reference gives {1}.</source>
        <translation>输入相同，它输出 {0}，而参考模型输出 {1}。</translation>
    </message>
    <message>
        <source>Give --labels with the names that the truth uses.</source>
        <translation>请用 --labels 提供真值所用的类别名称。</translation>
    </message>
    <message>
        <source>Give 20 to 50 typical images: drop them on the window, or pass --calibration.</source>
        <translation>请提供 20 到 50 张典型图片：拖入窗口，或使用 --calibration。</translation>
    </message>
    <message>
        <source>Give a model and its quantized form, or dumps of it.</source>
        <translation>请提供模型及其量化模型，或它的 Dump。</translation>
    </message>
    <message>
        <source>Give a whole number from {0} to {1}.</source>
        <translation>请输入 {0} 到 {1} 之间的整数。</translation>
    </message>
    <message>
        <source>Give an image, a folder or a .npy file: drop it on the window, or pass --input.</source>
        <translation>请提供图片、文件夹或 .npy 文件：拖入窗口，或使用 --input。</translation>
    </message>
    <message>
        <source>Give it {0:,} bytes, or see `ruyi profile` for a smaller plan.</source>
        <translation>请分配 {0:,} 字节，或用 `ruyi profile` 查看更小的内存规划。</translation>
    </message>
    <message>
        <source>Give its input and its output the same scale and zero point.</source>
        <translation>让其输入和输出使用相同的缩放系数和零点。</translation>
    </message>
    <message>
        <source>Give its labels with --truth, or a second model to measure their agreement.</source>
        <translation>请用 --truth 提供标签，或再提供一个模型以测量两者的一致率。</translation>
    </message>
    <message>
        <source>Give the data set&apos;s own YAML file.</source>
        <translation>请给出数据集自己的 YAML 文件。</translation>
    </message>
    <message>
        <source>Give the float model that it was made from; `ruyi compare` takes the two together.</source>
        <translation>请提供生成它的浮点模型；`ruyi compare` 可同时接受两者。</translation>
    </message>
    <message>
        <source>Give the images that it describes.</source>
        <translation>请提供它所描述的那些图片。</translation>
    </message>
    <message>
        <source>Give the model 8-bit inputs and outputs.</source>
        <translation>将模型的输入和输出改为 8 位。</translation>
    </message>
    <message>
        <source>Given the same input, the board&apos;s {0} does not compute what the model says. Quantization and earlier layers are not to blame, since the simulation shares both.</source>
        <translation>输入相同时，板端 {0} 的计算结果与模型的定义不符。原因不在量化或之前的层，因为仿真在这两点上与板端相同。</translation>
    </message>
    <message>
        <source>Have the probe print this tensor&apos;s values, and give Ruyi the new log.</source>
        <translation>请让探针打印该张量的数值，再把新日志交给 Ruyi。</translation>
    </message>
    <message>
        <source>If not, give --labels.</source>
        <translation>如果不是，请提供 --labels。</translation>
    </message>
    <message>
        <source>If so, pass --label-offset={0}.</source>
        <translation>如果确实如此，请使用 --label-offset={0}。</translation>
    </message>
    <message>
        <source>If so, save them as a .npy of Nx{0}.</source>
        <translation>若是如此，请保存为 Nx{0} 的 .npy。</translation>
    </message>
    <message>
        <source>If that is wrong, save them with 8 bits, or as a .npy of the model&apos;s input.</source>
        <translation>若不对，请保存为 8 位图像，或保存为模型输入的 .npy。</translation>
    </message>
    <message>
        <source>If the application reads these tensors, it must do the same. </source>
        <translation>如果应用程序要读取这些张量，也必须这样做。</translation>
    </message>
    <message>
        <source>If the model was trained at another size, set that.</source>
        <translation>如果模型是按其他尺寸训练的，请设置该尺寸。</translation>
    </message>
    <message>
        <source>In float16, {0:,} of its {1:,} values are infinite or NaN, here first.</source>
        <translation>在 float16 中，它的 {1:,} 个值里有 {0:,} 个是无穷大或 NaN，且最先出现于此。</translation>
    </message>
    <message>
        <source>In float32 this layer reaches {0:,.6g}</source>
        <translation>在 float32 下该层达到 {0:,.6g}</translation>
    </message>
    <message>
        <source>Inconclusive: {0}</source>
        <translation>无法判断：{0}</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Install Ruyi with its extra, on x86-64 Linux: pip install &quot;.[runtimes]&quot;.</source>
        <translation>请在 x86-64 Linux 上安装 Ruyi 的可选组件：pip install &quot;.[runtimes]&quot;。</translation>
    </message>
    <message>
        <source>Install Ruyi with its extra: pip install &quot;.[runtimes]&quot;.</source>
        <translation>请安装 Ruyi 的可选组件：pip install &quot;.[runtimes]&quot;。</translation>
    </message>
    <message>
        <source>Integer kernels add the stored bias straight to the accumulator. Runtimes that check its scale, as Arm NN does, refuse the model; the others misread a bias that really is in that scale.</source>
        <translation>整数算子把存储的偏置直接加到累加器上。会检查其缩放系数的运行时（如 Arm NN）将拒绝该模型；如果偏置确实按该系数存储，其他运行时则会读错。</translation>
    </message>
    <message>
        <source>It has lost the reference&apos;s bias.</source>
        <translation>它丢失了参考模型的偏置。</translation>
    </message>
    <message>
        <source>It runs between a DEQUANTIZE and a QUANTIZE; for an integer-only device, replace the layer.</source>
        <translation>它在 DEQUANTIZE 和 QUANTIZE 之间运行；对于仅支持整数的设备，请替换该层。</translation>
    </message>
    <message>
        <source>It stores {0:.4g} to {1:.4g} in steps of {2:.3g}, so its input &apos;{3}&apos;, whose values span {4:.3g}, is left with {5:.3g} steps.{6}</source>
        <translation>其量化范围为 {0:.4g} 至 {1:.4g}，步长 {2:.3g}，因此数值跨度为 {4:.3g} 的输入“{3}”只剩 {5:.3g} 个量化步长。{6}</translation>
    </message>
    <message>
        <source>It stores {0:.4g} to {1:.4g}, and the values run from {2:.4g} to {3:.4g}</source>
        <translation>其量化范围为 {0:.4g} 至 {1:.4g}，实际数值为 {2:.4g} 至 {3:.4g}</translation>
    </message>
    <message>
        <source>It {0}. </source>
        <translation>它{0}。</translation>
    </message>
    <message>
        <source>Its bias has the scale {0:.4g}, which is {1:.3g} times the {2:.4g} of input scale times weight scale.{3}</source>
        <translation>其偏置的缩放系数为 {0:.4g}，是“输入缩放系数 × 权重缩放系数”（{2:.4g}）的 {1:.3g} 倍。{3}</translation>
    </message>
    <message>
        <source>Its kernel is turned by 180 degrees, as between a convolution and a correlation.</source>
        <translation>它的卷积核旋转了 180 度，如同卷积与互相关的区别。</translation>
    </message>
    <message>
        <source>Its largest channel reaches {0:.4g} and the median one {1:.4g}, which is {2:.1f} steps.</source>
        <translation>其最大的通道达到 {0:.4g}，而中位通道只有 {1:.4g}，即 {2:.1f} 个量化步长。</translation>
    </message>
    <message>
        <source>Its output</source>
        <translation>其输出</translation>
    </message>
    <message>
        <source>Its output in float</source>
        <translation>其浮点输出</translation>
    </message>
    <message>
        <source>Its output&apos;s size</source>
        <translation>其输出尺寸</translation>
    </message>
    <message>
        <source>Its values reach {0:.4g}, but 99% of them stay under {1:.4g}, which is {2:.1f} steps.</source>
        <translation>其数值最大达到 {0:.4g}，但 99% 都小于 {1:.4g}，即 {2:.1f} 个量化步长。</translation>
    </message>
    <message>
        <source>Its weights are the reference&apos;s, {0}.</source>
        <translation>其权重与参考模型相同，但{0}。</translation>
    </message>
    <message>
        <source>Its weights match the reference&apos;s at {0:.1f} dB with their input channels reversed, and at {1:.1f} dB as they are.</source>
        <translation>将输入通道反序后，其权重与参考模型的吻合度为 {0:.1f} dB；保持原样则为 {1:.1f} dB。</translation>
    </message>
    <message>
        <source>Its weights match the reference&apos;s with the top bit of each byte flipped.</source>
        <translation>翻转每个字节的最高位后，其权重与参考模型一致。</translation>
    </message>
    <message>
        <source>Its {0} gives the reference&apos;s values in another order.</source>
        <translation>其 {0} 输出的数值与参考模型相同，但顺序不同。</translation>
    </message>
    <message>
        <source>Join them in two steps.</source>
        <translation>分两步拼接。</translation>
    </message>
    <message>
        <source>Judging the result</source>
        <translation>正在评判结果</translation>
    </message>
    <message>
        <source>Keep this layer in float32.</source>
        <translation>让这一层保持 float32。</translation>
    </message>
    <message>
        <source>Keep this part of the network in float32, or scale its input down and its result up again.</source>
        <translation>将网络的这一部分保持为 float32，或先缩小其输入，再放大其结果。</translation>
    </message>
    <message>
        <source>Laying out the graph</source>
        <translation>正在布局网络图</translation>
    </message>
    <message>
        <source>Listening to {0}; reset the board</source>
        <translation>正在监听 {0}；请复位开发板</translation>
    </message>
    <message>
        <source>Look at what decides the condition.</source>
        <translation>请检查决定该条件的数据。</translation>
    </message>
    <message>
        <source>Looking for causes</source>
        <translation>正在查找原因</translation>
    </message>
    <message>
        <source>Looking for rare inputs</source>
        <translation>正在查找罕见输入</translation>
    </message>
    <message>
        <source>Map the model again to restore them.</source>
        <translation>重新映射模型即可恢复。</translation>
    </message>
    <message>
        <source>Measuring</source>
        <translation>正在测量</translation>
    </message>
    <message>
        <source>Measuring each layer&apos;s effect</source>
        <translation>正在测量各层的影响</translation>
    </message>
    <message>
        <source>Measuring the what-if</source>
        <translation>正在测量试验结果</translation>
    </message>
    <message>
        <source>Merge some of its axes.</source>
        <translation>请合并其中一些维度。</translation>
    </message>
    <message>
        <source>NNIE has no {0}, so &apos;{1}&apos; is a Custom layer</source>
        <translation>NNIE 不支持 {0}，因此“{1}”是 Custom 层</translation>
    </message>
    <message>
        <source>NaN or infinite</source>
        <translation>NaN 或无穷大</translation>
    </message>
    <message>
        <source>Name the float model and then the quantized one, or give a dump folder or two profiles.</source>
        <translation>请依次指定浮点模型和量化模型，或提供 Dump 文件夹，或两个 profile。</translation>
    </message>
    <message>
        <source>Name the quantized model too, or give --reference-profile and --candidate-profile.</source>
        <translation>请同时指定量化模型，或给出 --reference-profile 和 --candidate-profile。</translation>
    </message>
    <message>
        <source>No real data leads to such numbers: calibration saw nothing, infinity or NaN here, or a tool wrote the file wrongly. Runtimes refuse them, or each overflows in its own way.</source>
        <translation>真实数据不会得出这样的参数：校准时这里没有数据，或出现了无穷大、NaN，也可能是工具写错了文件。运行时要么拒绝它们，要么以各自的方式溢出。</translation>
    </message>
    <message>
        <source>Numbered dumps will pair by order and size.</source>
        <translation>带编号的 Dump 将按顺序和大小配对。</translation>
    </message>
    <message>
        <source>One of the {0} layers with weights between this tensor and the dumped ones before it does not compute what the model says. Quantization is not to blame, since the simulation shares it.</source>
        <translation>从之前已导出的张量到该张量之间有 {0} 个带权重的层，其中之一的计算结果与模型的定义不符。原因不在量化，因为仿真使用相同的量化。</translation>
    </message>
    <message>
        <source>Only a device runs it. Open this model together with the one it was compiled from, which can stand in.</source>
        <translation>它只能在设备上运行。请将此模型与编译前的模型一起打开，用后者代为运行。</translation>
    </message>
    <message>
        <source>Open it to use it instead.</source>
        <translation>打开它即可改用此配置。</translation>
    </message>
    <message>
        <source>Ops on the CPU</source>
        <translation>在 CPU 上运行的算子</translation>
    </message>
    <message>
        <source>Optimizing</source>
        <translation>正在优化</translation>
    </message>
    <message>
        <source>Over {0} steps the result has an SQNR of {1:.1f} dB, or {2:.1f} dB if each step starts from the reference&apos;s state.</source>
        <translation>在 {0} 步中，结果的 SQNR 为 {1:.1f} dB；若每步都从参考模型的状态开始，则为 {2:.1f} dB。</translation>
    </message>
    <message>
        <source>Over {0} steps the result has an SQNR of {1:.1f} dB.</source>
        <translation>在 {0} 步中，结果的 SQNR 为 {1:.1f} dB。</translation>
    </message>
    <message>
        <source>Pairing the layers</source>
        <translation>正在配对各层</translation>
    </message>
    <message>
        <source>Put the data set&apos;s YAML file beside them.</source>
        <translation>请把数据集的 YAML 文件放在它们旁边。</translation>
    </message>
    <message>
        <source>Quantize the bias again with that product.</source>
        <translation>用该乘积重新量化偏置。</translation>
    </message>
    <message>
        <source>Quantize the model again.</source>
        <translation>请重新量化模型。</translation>
    </message>
    <message>
        <source>Quantize weights and activations to int8, as `ruyi map --target tflite-int8` does.</source>
        <translation>将权重和激活值量化为 int8，例如使用 `ruyi map --target tflite-int8`。</translation>
    </message>
    <message>
        <source>Quantizing</source>
        <translation>正在量化</translation>
    </message>
    <message>
        <source>R, G and B interleaved</source>
        <translation>R、G、B 交织</translation>
    </message>
    <message>
        <source>Ranges from training, in a format that is not public. It changes nothing.</source>
        <translation>训练得到的范围，格式未公开。不影响任何结果。</translation>
    </message>
    <message>
        <source>Read the code first; then pass --trust, or trust the project when the window asks.</source>
        <translation>请先检查代码；然后使用 --trust，或在窗口询问时选择信任。</translation>
    </message>
    <message>
        <source>Reading samples</source>
        <translation>正在读取样本</translation>
    </message>
    <message>
        <source>Reading the dump</source>
        <translation>正在读取 Dump</translation>
    </message>
    <message>
        <source>Reading the model</source>
        <translation>正在读取模型</translation>
    </message>
    <message>
        <source>Reading the models</source>
        <translation>正在读取模型</translation>
    </message>
    <message>
        <source>Red and blue have changed places. Answers stay plausible but get worse, and grey pictures pass, so it is easily missed.</source>
        <translation>红蓝通道互换了。结果看似合理，实则变差，而灰度图不受影响，因此很容易被忽略。</translation>
    </message>
    <message>
        <source>Replace it, or cut the model before it and do the rest in your own code.</source>
        <translation>替换它，或在它之前截断模型，其余部分用自己的代码实现。</translation>
    </message>
    <message>
        <source>Replace the layer, or cut the model before it.</source>
        <translation>替换该层，或在它之前截断模型。</translation>
    </message>
    <message>
        <source>Replace the layer, or end the model before it and compute the rest in the application.</source>
        <translation>替换该层，或让模型在它之前结束，其余部分在应用程序中计算。</translation>
    </message>
    <message>
        <source>Resize as in training and calibration. Keep the forward transform, and invert exactly that for boxes.</source>
        <translation>使用与训练和校准相同的缩放方式。保存正向变换，并对检测框做完全对应的逆变换。</translation>
    </message>
    <message>
        <source>Rewriting the layers</source>
        <translation>正在改写各层</translation>
    </message>
    <message>
        <source>Rounding weights</source>
        <translation>正在舍入权重</translation>
    </message>
    <message>
        <source>Run the sequence with Ruyi&apos;s own runner.</source>
        <translation>请使用 Ruyi 自带的运行器运行该序列。</translation>
    </message>
    <message>
        <source>Running the float model</source>
        <translation>正在运行浮点模型</translation>
    </message>
    <message>
        <source>Running the samples</source>
        <translation>正在运行样本</translation>
    </message>
    <message>
        <source>Running until a condition trips</source>
        <translation>正在运行，直到条件触发</translation>
    </message>
    <message>
        <source>Runtimes scale the accumulator with different rounding rules. Each is as accurate as the others, but a difference of one step grows through the network, so outputs are not identical.</source>
        <translation>各运行时在缩放累加器时采用不同的舍入规则。它们的精度相当，但一个量化步长的差异会沿网络放大，因此输出不会完全相同。</translation>
    </message>
    <message>
        <source>Ruyi&apos;s notes in it are damaged, and are ignored</source>
        <translation>其中 Ruyi 的记录已损坏，已忽略</translation>
    </message>
    <message>
        <source>Ruyi&apos;s notes in it were written by a newer version, and are ignored</source>
        <translation>其中 Ruyi 的记录由更新的版本写入，已忽略</translation>
    </message>
    <message>
        <source>SQNR of the final result</source>
        <translation>最终结果的 SQNR</translation>
    </message>
    <message>
        <source>SQNR of the logits</source>
        <translation>logits 的 SQNR</translation>
    </message>
    <message>
        <source>Save a .npy to leave no doubt.</source>
        <translation>保存为 .npy 可消除歧义。</translation>
    </message>
    <message>
        <source>Save it as Nx{0} to leave no doubt.</source>
        <translation>保存为 Nx{0} 可消除歧义。</translation>
    </message>
    <message>
        <source>Searching for a smaller arena</source>
        <translation>正在搜索更小的 Arena</translation>
    </message>
    <message>
        <source>Searching ranges</source>
        <translation>正在搜索范围</translation>
    </message>
    <message>
        <source>Send (pixel - {0}) * {1}. {2}</source>
        <translation>应送入 (像素 - {0}) * {1}。{2}</translation>
    </message>
    <message>
        <source>Set the mean and the scale that it was trained with, such as a scale of 1/255.</source>
        <translation>请设置训练时所用的均值和缩放，例如缩放 1/255。</translation>
    </message>
    <message>
        <source>Set the sample rate that it was trained with.</source>
        <translation>请设置训练时使用的采样率。</translation>
    </message>
    <message>
        <source>Share of values that differ</source>
        <translation>不同的值所占比例</translation>
    </message>
    <message>
        <source>So many values differ that the board may truncate instead of rounding. Check its requantization.</source>
        <translation>不同的值如此之多，板端可能是直接截尾而不是舍入。请检查其重量化过程。</translation>
    </message>
    <message>
        <source>Sound: {0}</source>
        <translation>正常：{0}</translation>
    </message>
    <message>
        <source>Steps that each input spans</source>
        <translation>各输入所占的量化步长数</translation>
    </message>
    <message>
        <source>Swap the channels, and their means and scales, before the model. OpenCV reads pictures as BGR.</source>
        <translation>在送入模型前交换通道及其均值和缩放系数。OpenCV 读入的图片是 BGR 顺序。</translation>
    </message>
    <message>
        <source>TFLite Micro needs room for the tensors that are alive together, for its own records, and for temporary allocations while it prepares. The total that it reports afterwards leaves the last out.</source>
        <translation>TFLite Micro 需要为同时存活的张量、它自己的记录以及准备阶段的临时分配留出空间。它事后报告的总量不含最后一项。</translation>
    </message>
    <message>
        <source>TFLite Micro runs this file, but LiteRT refuses it until quantized_dimension is 0.</source>
        <translation>TFLite Micro 能运行此文件，但 LiteRT 要求 quantized_dimension 为 0，否则会拒绝。</translation>
    </message>
    <message>
        <source>TFLite has no {0}, so the model is cut before &apos;{1}&apos;</source>
        <translation>TFLite 没有 {0}，因此模型在“{1}”之前被截断</translation>
    </message>
    <message>
        <source>Tensor &apos;{0}&apos; {1}.{2}</source>
        <translation>张量“{0}”{1}。{2}</translation>
    </message>
    <message>
        <source>That layer may look worse than it is. Map the model again to restore them.</source>
        <translation>该层的结果可能显得比实际更差。重新映射模型即可恢复。</translation>
    </message>
    <message>
        <source>The alignment of rows, in bytes.</source>
        <translation>行对齐的字节数。</translation>
    </message>
    <message>
        <source>The bias of {0} does not fit int32. Channel {1} has the weight scale {2:.3g}, and its bias is stored as {3:,}, which means {4:.4g}</source>
        <translation>{0} 的偏置超出 int32 范围。通道 {1} 的权重缩放系数为 {2:.3g}，偏置存储为 {3:,}，即 {4:.4g}</translation>
    </message>
    <message>
        <source>The board agrees with the simulation, but for rounding.</source>
        <translation>除舍入误差外，板端与仿真一致。</translation>
    </message>
    <message>
        <source>The board equals the simulation exactly.</source>
        <translation>板端与仿真完全一致。</translation>
    </message>
    <message>
        <source>The board&apos;s program has to compute it.</source>
        <translation>需要由板端程序计算。</translation>
    </message>
    <message>
        <source>The board&apos;s program has to decode its outputs.</source>
        <translation>需要由板端程序解码其输出。</translation>
    </message>
    <message>
        <source>The board&apos;s tensor {0}. </source>
        <translation>板端的张量{0}。</translation>
    </message>
    <message>
        <source>The buffer holds the expected input, {0}.</source>
        <translation>缓冲区中是期望的输入，但{0}。</translation>
    </message>
    <message>
        <source>The buffer holds the expected values, in an order that is no transpose of the expected one.</source>
        <translation>缓冲区中是期望的数值，但其顺序不是期望顺序的任何一种转置。</translation>
    </message>
    <message>
        <source>The buffer matches the expected input when it is taken as {0}. It holds {1:,} values, and the input has {2:,}.</source>
        <translation>按“{0}”解读时，缓冲区与期望的输入一致。它含有 {1:,} 个值，而输入有 {2:,} 个。</translation>
    </message>
    <message>
        <source>The bytes match with their top bit flipped: {0} was sent to an input of {1}.</source>
        <translation>翻转最高位后各字节一致：{0} 数据被送进了 {1} 输入。</translation>
    </message>
    <message>
        <source>The compiler stops at the first op that it cannot map. Find it with `ruyi info --target edgetpu` on the uncompiled model and replace it, or compile with -a to allow several Edge TPU parts.</source>
        <translation>编译器遇到第一个无法映射的算子就会停止。请对未编译的模型运行 `ruyi info --target edgetpu` 找到并替换它，或在编译时加 -a 以允许多个 Edge TPU 分段。</translation>
    </message>
    <message>
        <source>The dump fits the model only when it is read {0}, so Ruyi reads it that way.</source>
        <translation>只有{0}，Dump 才与模型吻合，因此 Ruyi 按此方式读取。</translation>
    </message>
    <message>
        <source>The file breaks a rule of its format that some runtimes enforce.</source>
        <translation>该文件违反了其格式的一条规则，部分运行时会强制检查。</translation>
    </message>
    <message>
        <source>The first and last channels correlate at {0:.3f} with each other&apos;s expected values, and at {1:.3f} with their own.</source>
        <translation>首尾两个通道与对方期望值的相关系数为 {0:.3f}，与自身期望值的为 {1:.3f}。</translation>
    </message>
    <message>
        <source>The first layer&apos;s weights are {0:.4g} times the reference&apos;s.</source>
        <translation>第一层的权重是参考模型的 {0:.4g} 倍。</translation>
    </message>
    <message>
        <source>The first tensor, read so</source>
        <translation>按此方式读取的第一个张量</translation>
    </message>
    <message>
        <source>The input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>The kind of network. It is checked against the layers, which decide.</source>
        <translation>网络类型。会与各层核对，以各层为准。</translation>
    </message>
    <message>
        <source>The layer&apos;s output</source>
        <translation>该层的输出</translation>
    </message>
    <message>
        <source>The layer&apos;s values in float32</source>
        <translation>该层在 float32 下的数值</translation>
    </message>
    <message>
        <source>The model sees the picture at another size, place or sharpness than it was measured with. A detector&apos;s boxes also land elsewhere, unless that very transform is inverted.</source>
        <translation>模型看到的图片，其大小、位置或清晰度与评估时不同。如果不做完全对应的逆变换，检测框的位置也会偏。</translation>
    </message>
    <message>
        <source>The model was given other numbers than it was trained on, so it is wrong from its first layer on. Cosine does not show a gain at all.</source>
        <translation>模型得到的数值与训练时不同，因此从第一层起就是错的。余弦相似度完全反映不出整体倍数的差异。</translation>
    </message>
    <message>
        <source>The most boxes that an ROI layer is given.</source>
        <translation>送入 ROI 层的最大框数。</translation>
    </message>
    <message>
        <source>The most frames in one forward call; 0 means 1.</source>
        <translation>单次前向的最大帧数；0 表示 1。</translation>
    </message>
    <message>
        <source>The most steps in a sequence.</source>
        <translation>序列的最大步数。</translation>
    </message>
    <message>
        <source>The network: a deploy prototxt, or an ONNX or TFLite file.</source>
        <translation>网络：deploy prototxt，或 ONNX、TFLite 文件。</translation>
    </message>
    <message>
        <source>The order of channels that the network takes.</source>
        <translation>网络输入的通道顺序。</translation>
    </message>
    <message>
        <source>The other values</source>
        <translation>其余的值</translation>
    </message>
    <message>
        <source>The outputs are from an untouched run. Inner layers may differ from those of that run.</source>
        <translation>输出来自未经改动的运行。中间各层可能与那次运行不同。</translation>
    </message>
    <message>
        <source>The outputs are now {0}; the application has to do the rest.</source>
        <translation>现在的输出是 {0}；其余部分需由应用程序完成。</translation>
    </message>
    <message>
        <source>The picture is grey, so Ruyi cannot tell whether red and blue are in order.</source>
        <translation>图片是灰度的，Ruyi 无法判断红蓝通道的顺序是否正确。</translation>
    </message>
    <message>
        <source>The prototxt&apos;s trained weights.</source>
        <translation>与 prototxt 对应的训练权重。</translation>
    </message>
    <message>
        <source>The real values were cast to {0} without using the {1}.</source>
        <translation>实数值被直接转换为 {0}，没有使用量化参数（{1}）。</translation>
    </message>
    <message>
        <source>The reference&apos;s result is zero in all {0} steps.</source>
        <translation>参考模型的结果在全部 {0} 步中均为零。</translation>
    </message>
    <message>
        <source>The reference&apos;s {0} and its own match at only {1:.1f} dB, which rounding does not explain.</source>
        <translation>其{0}与参考模型的吻合度只有 {1:.1f} dB，无法用舍入来解释。</translation>
    </message>
    <message>
        <source>The result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>The results are equal in all {0} steps.</source>
        <translation>两者的结果在全部 {0} 步中均相同。</translation>
    </message>
    <message>
        <source>The sent values are 2^{0:.0f} times the expected ones, as in a fixed-point format.</source>
        <translation>送入的值是期望值的 2^{0:.0f} 倍，像是定点格式。</translation>
    </message>
    <message>
        <source>The sent values are {0} times the expected ones, plus {1}.</source>
        <translation>送入的值等于期望值乘以 {0}，再加 {1}。</translation>
    </message>
    <message>
        <source>The share of fully connected weights set to zero.</source>
        <translation>全连接层权重置零的比例。</translation>
    </message>
    <message>
        <source>The state</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>The target&apos;s runtime has no kernel for this, so it refuses the model. It names only the first op that it meets, and often blames a version or a hybrid model; every such op is listed here.</source>
        <translation>目标平台的运行时没有对应的算子实现，因此会拒绝该模型。它只报告遇到的第一个算子，还常常归咎于版本或混合量化；这里列出了所有此类算子。</translation>
    </message>
    <message>
        <source>The tuned model may clip on such inputs. If it need not handle them, remove this one.</source>
        <translation>调优后的模型遇到这类输入可能发生截断。如果无需处理这类输入，请移除该样本。</translation>
    </message>
    <message>
        <source>The values are right, but in the wrong places. Their histogram is the same, and cosine stays high.</source>
        <translation>数值是对的，但位置错了。直方图不变，余弦相似度也依然很高。</translation>
    </message>
    <message>
        <source>The weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>The {0}</source>
        <translation>{0}</translation>
    </message>
    <message>
        <source>These layers give the right values, but on the CPU, which is slower and needs copies to and fro.</source>
        <translation>这些层的结果正确，但在 CPU 上运行，速度较慢，还需来回拷贝数据。</translation>
    </message>
    <message>
        <source>They apply to pictures, and to arrays of integer pixels such as uint8.</source>
        <translation>它们适用于图片以及 uint8 等整数像素数组。</translation>
    </message>
    <message>
        <source>They count as wrong.</source>
        <translation>它们按错误计。</translation>
    </message>
    <message>
        <source>They only convert inputs or outputs: a model with 8-bit inputs and outputs does without them.</source>
        <translation>它们只用于转换输入或输出：输入输出为 8 位的模型不需要它们。</translation>
    </message>
    <message>
        <source>This is no loss from quantization: the converted layer differs from the original even in float.</source>
        <translation>这不是量化损失：即使用浮点计算，转换后的层也与原层不同。</translation>
    </message>
    <message>
        <source>This is the first layer on its path whose checksum on the board is not the simulation&apos;s. A checksum cannot tell one step of rounding from a wrong kernel, nor anything about the layers that follow.</source>
        <translation>这是该路径上第一个板端校验和与仿真不同的层。校验和无法区分一个量化步的舍入差异与错误的算子，也无法判断其后的层。</translation>
    </message>
    <message>
        <source>Timing the layers</source>
        <translation>正在测量各层耗时</translation>
    </message>
    <message>
        <source>To choose the columns, write their names after the file&apos;s, as in {0}@x,y,z.</source>
        <translation>要选择列，请在文件名后写上列名，如 {0}@x,y,z。</translation>
    </message>
    <message>
        <source>To have each counted, save single samples, of any number but {0}.</source>
        <translation>要逐个计入，请按单个样本保存，且数量不要恰好为 {0}。</translation>
    </message>
    <message>
        <source>To take another, write {0}@{1}.</source>
        <translation>要改用另一个，请写 {0}@{1}。</translation>
    </message>
    <message>
        <source>Train it as a plain LSTM.</source>
        <translation>按普通 LSTM 训练。</translation>
    </message>
    <message>
        <source>Transpose at the boundary; a reshape does not move values. Record each tensor&apos;s layout.</source>
        <translation>在衔接处做转置；reshape 不会移动数据。请记录每个张量的排布。</translation>
    </message>
    <message>
        <source>Transpose before this layer, or reorder its weights to match. A reshape does not move values.</source>
        <translation>在这一层之前转置，或相应地重排它的权重。reshape 不会移动数值。</translation>
    </message>
    <message>
        <source>Treat it as benign, and compare with a tolerance.</source>
        <translation>可视为无害，比对时允许一定容差。</translation>
    </message>
    <message>
        <source>Try again with a picture in colour.</source>
        <translation>请换一张彩色图片再试。</translation>
    </message>
    <message>
        <source>Try another runner, or a newer release of this one.</source>
        <translation>请换一个运行器，或升级这个运行器。</translation>
    </message>
    <message>
        <source>Unless a kernel is meant to work in place, results will be wrong: write a new plan with `ruyi export plan`.</source>
        <translation>除非算子本就是原地计算，否则结果会出错：请用 `ruyi export plan` 重新生成规划。</translation>
    </message>
    <message>
        <source>Unless the firmware changed in between, something overwrites the arena.</source>
        <translation>除非其间固件有改动，否则是有代码覆盖了 arena。</translation>
    </message>
    <message>
        <source>Use one definition of the preprocessing for calibration, simulation and the board.</source>
        <translation>校准、仿真和板端应使用同一份预处理定义。</translation>
    </message>
    <message>
        <source>Was it resized or rotated since?</source>
        <translation>标注之后是否缩放或旋转过？</translation>
    </message>
    <message>
        <source>What follows a refused op stays on the CPU too, unless you compile with -a.</source>
        <translation>除非编译时加 -a，否则被拒算子之后的部分也会留在 CPU 上。</translation>
    </message>
    <message>
        <source>What is written beside the package. Without this key, nothing is.</source>
        <translation>随模型包一起输出的内容。不设置则不输出。</translation>
    </message>
    <message>
        <source>What pixels are multiplied by.</source>
        <translation>像素所乘的系数。</translation>
    </message>
    <message>
        <source>What the board program gives this input.</source>
        <translation>板端程序送给该输入的数据类型。</translation>
    </message>
    <message>
        <source>What the chip does to the pixels.</source>
        <translation>芯片对像素所做的预处理。</translation>
    </message>
    <message>
        <source>What the package is for. It is recorded, and changes no result.</source>
        <translation>模型包的用途。仅作记录，不影响结果。</translation>
    </message>
    <message>
        <source>Where the package goes, without its suffix.</source>
        <translation>模型包的输出路径，不含后缀。</translation>
    </message>
    <message>
        <source>Whether the chip&apos;s weights are packed. It is recorded, and changes no result.</source>
        <translation>是否压缩芯片上的权重。仅作记录，不影响结果。</translation>
    </message>
    <message>
        <source>Whether to stop after the check.</source>
        <translation>是否在检查后停止。</translation>
    </message>
    <message>
        <source>Whisper&apos;s log-mel spectrogram</source>
        <translation>Whisper 的对数梅尔频谱</translation>
    </message>
    <message>
        <source>With a scale for each channel</source>
        <translation>改为逐通道量化后</translation>
    </message>
    <message>
        <source> (and all other layers as the reference has them, in both runs)</source>
        <translation>（两次运行中其余各层均采用参考模型的）</translation>
    </message>
    <message>
        <source> &apos;{0}&apos; holds bytes of the later &apos;{1}&apos;.</source>
        <translation>“{0}”中含有后面的“{1}”的字节。</translation>
    </message>
    <message>
        <source> &apos;{0}&apos;, which comes after them, is right.</source>
        <translation>位于它们之后的“{0}”是正确的。</translation>
    </message>
    <message>
        <source> (and the other faults fixed in both runs)</source>
        <translation>（两次运行中其他故障均已修复）</translation>
    </message>
    <message>
        <source> A percentile or an entropy method does the same, whatever the samples.</source>
        <translation>无论样本如何，百分位或熵校准方法也会造成同样的结果。</translation>
    </message>
    <message>
        <source> Clipping its values leaves it {0:.1f} dB.</source>
        <translation>截断其值后剩下 {0:.1f} dB。</translation>
    </message>
    <message>
        <source> Each of these layers multiplies by 8-bit weights. On x86 without VNNI, onnxruntime adds such products in pairs in 16 bits, which saturates.</source>
        <translation>这些层都与 8 位权重相乘。在没有 VNNI 的 x86 上，onnxruntime 用 16 位成对累加这些乘积，因而饱和。</translation>
    </message>
    <message>
        <source> Even in float, its weights and op leave it {0:.1f} dB.</source>
        <translation>即使以浮点计算，其权重和算子也只剩下 {0:.1f} dB。</translation>
    </message>
    <message>
        <source> Every value is {0:.4g}, as if the buffer had never been filled.</source>
        <translation>每个值都是 {0:.4g}，好像缓冲区从未被填充。</translation>
    </message>
    <message>
        <source> It begins at the input, so the calibration samples had another preprocessing, were of another kind, or {0}.</source>
        <translation>问题从输入就开始了，说明校准样本的预处理不同、类型不同，或者{0}。</translation>
    </message>
    <message>
        <source> Its contrast is {0:.0f}/255, and black is {1:.0f}.</source>
        <translation>其对比度为 {0:.0f}/255，黑色为 {1:.0f}。</translation>
    </message>
    <message>
        <source> Its dumped input and output are all that a bug report needs.</source>
        <translation>报告缺陷时，只需附上它转储的输入和输出。</translation>
    </message>
    <message>
        <source> Mending only this one recovers {0:.0%}, since others lose much the same.</source>
        <translation>只修复这一层仅能恢复 {0:.0%}，因为其他层也造成了大致相同的损失。</translation>
    </message>
    <message>
        <source> Only the float model still has the true bias.</source>
        <translation>只有浮点模型还保留着真实的偏置。</translation>
    </message>
    <message>
        <source> Read that way, the values are right.</source>
        <translation>按这种方式读取，数值是正确的。</translation>
    </message>
    <message>
        <source> Rounding its input leaves it {0:.1f} dB.</source>
        <translation>对其输入取整后只剩 {0:.1f} dB。</translation>
    </message>
    <message>
        <source> Rounding its values leaves it {0:.1f} dB.</source>
        <translation>舍入其值后剩下 {0:.1f} dB。</translation>
    </message>
    <message>
        <source> That alone leaves the result {0:.1f} dB.</source>
        <translation>仅此一项就使结果只剩 {0:.1f} dB。</translation>
    </message>
    <message>
        <source> That is Reset() in TFLite Micro, and ResetVariableTensors() in LiteRT.</source>
        <translation>在 TFLite Micro 中是 Reset()，在 LiteRT 中是 ResetVariableTensors()。</translation>
    </message>
    <message>
        <source> That is preserve_all_tensors in TFLite Micro and in LiteRT; the firmware probe needs neither.</source>
        <translation>在 TFLite Micro 和 LiteRT 中是 preserve_all_tensors；固件探针不需要它。</translation>
    </message>
    <message>
        <source> The dump lacks the input, so the board may also have been given another one.</source>
        <translation>转储中没有输入，所以板端也可能得到了另一个输入。</translation>
    </message>
    <message>
        <source> The final output is exact.</source>
        <translation>最终输出完全一致。</translation>
    </message>
    <message>
        <source> The first {0:,} of the {1:,} values are right: check the copy&apos;s length.</source>
        <translation>{1:,} 个值中的前 {0:,} 个是正确的：请检查复制的长度。</translation>
    </message>
    <message>
        <source> The real values span {0:.3g} steps.</source>
        <translation>真实值只跨 {0:.3g} 个步长。</translation>
    </message>
    <message>
        <source> The scale of &apos;{0}&apos; was fitted, so the fault may also be a wrong mean or scale there or before.</source>
        <translation>“{0}”的缩放系数是拟合得到的，所以问题也可能是该处或更早处的均值或缩放系数有误。</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; is infinite, NaN or huge where it is quantized, and runtimes differ in what they make of that</source>
        <translation>“{0}”在被量化处为无穷大、NaN 或极大值，各运行时对此的处理不同</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; is not positive on {1} of the {2} where it should be</source>
        <translation>在“{0}”应为正值的 {2} 个样本中，有 {1} 个不是正值</translation>
    </message>
    <message>
        <source>, and its rows of {0} pixels padded to {1}</source>
        <translation>，每行 {0} 个像素填充到 {1}</translation>
    </message>
    <message>
        <source>, as a batch norm with a {0} epsilon does, most of all in channels of small variance</source>
        <translation>，如同批归一化使用了{0}的 epsilon，方差小的通道受影响最大</translation>
    </message>
    <message>
        <source>A few large values set the range, and all the others are rounded to a handful of levels.</source>
        <translation>少数大值决定了范围，其余的值都被舍入到寥寥几级。</translation>
    </message>
    <message>
        <source>A larger time budget lets it do more.</source>
        <translation>加大时间预算可以检查得更多。</translation>
    </message>
    <message>
        <source>A very low constant stands for minus infinity in float. Calibration takes it for data, and the real values are left with a level or two. Calibrating again does not help.</source>
        <translation>一个很小的常数在浮点中代表负无穷。校准把它当成了数据，真实值只剩一两级。重新校准无济于事。</translation>
    </message>
    <message>
        <source>An activation has one scale, which its largest channel sets. The other channels get a few levels.</source>
        <translation>一个激活只有一个缩放系数，由最大的通道决定。其他通道只分到几级。</translation>
    </message>
    <message>
        <source>An application that was written for the reference reads this output in the wrong places.</source>
        <translation>为参考模型编写的应用会从错误的位置读取此输出。</translation>
    </message>
    <message>
        <source>An integer q means scale * (q - zero point), with that very tensor&apos;s scale, zero point and type. With any other, every value is off by a constant or a factor, or jumps by 256 steps in the middle of the range.</source>
        <translation>量化值的含义是“缩放系数 * (量化值 - 零点)”，必须使用该张量自己的缩放系数、零点和类型。否则每个值都会差一个常数或倍数，或在范围中间跳变 256。</translation>
    </message>
    <message>
        <source>Apply the scale once: in the model or before it.</source>
        <translation>缩放只应做一次：在模型内或在模型之前。</translation>
    </message>
    <message>
        <source>Bytes in each dumped tensor</source>
        <translation>每个转储张量的字节数</translation>
    </message>
    <message>
        <source>Calibrate in the toolchain on samples like this one, or set this tensor&apos;s range in its settings.</source>
        <translation>在工具链中用与此类似的样本校准，或在其设置中指定此张量的范围。</translation>
    </message>
    <message>
        <source>Calibration saw far larger values than these samples give, so they are rounded to a few levels.</source>
        <translation>校准时见到的值远大于这些样本给出的值，因此它们被舍入到寥寥几级。</translation>
    </message>
    <message>
        <source>Check that both models come from one checkpoint.</source>
        <translation>请确认两个模型来自同一个检查点。</translation>
    </message>
    <message>
        <source>Check that the buffer is of this very sample, and save it after each step of the preprocessing.</source>
        <translation>请确认缓冲区确实来自这个样本，并在预处理的每一步之后保存它。</translation>
    </message>
    <message>
        <source>Check that the files are numbered as the samples are.</source>
        <translation>请检查文件的编号是否与样本一致。</translation>
    </message>
    <message>
        <source>Check the order of the classes, which --labels gives, and the preprocessing.</source>
        <translation>请检查类别的顺序（由 --labels 给出）以及预处理。</translation>
    </message>
    <message>
        <source>Choose this layer&apos;s range by its effect on the result, as tuning does. </source>
        <translation>像调优那样，按对结果的影响来选择此层的范围。</translation>
    </message>
    <message>
        <source>Compare the two models layer by layer, and begin where they first diverge.</source>
        <translation>请逐层比较两个模型，从最先出现偏离的地方查起。</translation>
    </message>
    <message>
        <source>Compute scale * (value - zero point), with this tensor&apos;s own scale and zero point.</source>
        <translation>用此张量自己的缩放系数和零点计算 缩放系数 * (值 - 零点)。</translation>
    </message>
    <message>
        <source>Convert the frame with the format, byte order and range that the camera&apos;s driver reports.</source>
        <translation>按相机驱动报告的格式、字节序和范围转换图像帧。</translation>
    </message>
    <message>
        <source>Convert the model again with a float output, or with the output&apos;s quantization in the file.</source>
        <translation>请重新转换模型，使用浮点输出，或把输出的量化参数写入文件。</translation>
    </message>
    <message>
        <source>Convert the {0} layers with one scale for the whole tensor, or update the runtime.</source>
        <translation>转换 {0} 层时让整个张量共用一个缩放系数，或更新运行时。</translation>
    </message>
    <message>
        <source>Copy each tensor as soon as it is made, or have the runtime preserve all tensors.</source>
        <translation>每个张量一算出就复制它，或让运行时保留所有张量。</translation>
    </message>
    <message>
        <source>Copy or record it again.</source>
        <translation>请重新复制或录制。</translation>
    </message>
    <message>
        <source>Correct this tensor&apos;s zero point.</source>
        <translation>请更正此张量的零点。</translation>
    </message>
    <message>
        <source>Cross-layer equalization or SmoothQuant evens the channels out, and tuning tries both. </source>
        <translation>跨层均衡或 SmoothQuant 可以拉平各通道，调优会尝试这两种方法。</translation>
    </message>
    <message>
        <source>Cut this range to what the activation tells apart, or give the tensor 16 bits.</source>
        <translation>把此范围裁剪到激活函数能区分的部分，或给该张量 16 位。</translation>
    </message>
    <message>
        <source>Dump the input too. </source>
        <translation>请同时转储输入。</translation>
    </message>
    <message>
        <source>Dump the tensors in between, to find the layer.</source>
        <translation>请转储中间的张量，以找出是哪一层。</translation>
    </message>
    <message>
        <source>Dynamic quantization takes one scale for the whole input, which a few large values set.</source>
        <translation>动态量化对整个输入只用一个缩放系数，而它由少数很大的值决定。</translation>
    </message>
    <message>
        <source>Each channel has the reference&apos;s weights times a gain of its own, from {0:.3g} to {1:.3g}{2}.</source>
        <translation>每个通道的权重是参考模型的权重乘以各自的增益，从 {0:.3g} 到 {1:.3g}{2}。</translation>
    </message>
    <message>
        <source>Each channel is right, and the model takes it for another.</source>
        <translation>每个通道都正确，但模型把它当成了另一个通道。</translation>
    </message>
    <message>
        <source>End this layer&apos;s name with _cpu and compute it in the program, or write it with other layers.</source>
        <translation>在此层名称末尾加上 _cpu 并在程序中计算它，或改用其他层实现。</translation>
    </message>
    <message>
        <source>Every integer is off by {0:+}: the zero point was {1}.</source>
        <translation>每个量化值都差 {0:+}：零点{1}。</translation>
    </message>
    <message>
        <source>Every layer is right. The board lists its outputs in another order than the model does.</source>
        <translation>每一层都正确。板端列出输出的顺序与模型不同。</translation>
    </message>
    <message>
        <source>Every layer may be right, and an application that goes by index still gets the wrong tensor. Converters sort inputs and outputs as they please.</source>
        <translation>即使每一层都正确，按索引读取的应用仍会取到错误的张量。转换器会随意排列输入和输出。</translation>
    </message>
    <message>
        <source>Feed it the other channel order, or reverse these weights.</source>
        <translation>请输入另一种通道顺序，或反转这些权重。</translation>
    </message>
    <message>
        <source>Fill the bars with the value that training used, before the mean and scale are applied.</source>
        <translation>在应用均值和缩放之前，用训练时的值填充边条。</translation>
    </message>
    <message>
        <source>Find each output by its name, and not by its index.</source>
        <translation>按名称而不是按索引查找每个输出。</translation>
    </message>
    <message>
        <source>Find each tensor by its name or through the signature, or restore the order when converting.</source>
        <translation>请按名称或通过签名查找各张量，或在转换时恢复顺序。</translation>
    </message>
    <message>
        <source>Follow each finding&apos;s fix. Most repairs need the float model as the reference, and samples.</source>
        <translation>请按各项发现的建议修复。多数修复需要以浮点模型为参考，并需要样本。</translation>
    </message>
    <message>
        <source>Give it samples to run on.</source>
        <translation>请提供可供运行的样本。</translation>
    </message>
    <message>
        <source>Give its weights more bits or more scales. </source>
        <translation>请为其权重增加位数或缩放系数。</translation>
    </message>
    <message>
        <source>Give only that sample, or give the folder its file&apos;s name.</source>
        <translation>请只提供该样本，或以该样本的文件名命名文件夹。</translation>
    </message>
    <message>
        <source>Give the converter the recipe as --quantization_overrides, and inputs to calibrate the rest.</source>
        <translation>用 --quantization_overrides 把它交给转换器，并提供输入列表以校准其余张量。</translation>
    </message>
    <message>
        <source>Give the noisiest layers 16 bits in the toolchain, or keep them in float.</source>
        <translation>在工具链中给噪声最大的层使用 16 位，或保持浮点。</translation>
    </message>
    <message>
        <source>Give the recipe to hybrid_quantization_step2 as model_quantization_cfg.</source>
        <translation>把配方作为 model_quantization_cfg 传给 hybrid_quantization_step2。</translation>
    </message>
    <message>
        <source>Give the sample, or dump the input too.</source>
        <translation>请提供样本，或同时转储输入。</translation>
    </message>
    <message>
        <source>Give these weights 8 bits, or try a scale for each small block of them.</source>
        <translation>给这些权重 8 位，或尝试为每个小块设置缩放系数。</translation>
    </message>
    <message>
        <source>Give this layer 16 bits, by ending its name with _hp. Tuning chooses such layers for you.</source>
        <translation>在层名末尾加上 _hp，给此层 16 位。调优可以替你选出这类层。</translation>
    </message>
    <message>
        <source>Give this layer 16 bits, or keep it in float. Tuning chooses such layers for you.</source>
        <translation>给此层 16 位，或保持为浮点。调优可以替你选出这类层。</translation>
    </message>
    <message>
        <source>Hardware pads each row or pixel to an aligned length. Read as if it were tight, the first one is right and each later one starts a little further off.</source>
        <translation>硬件会把每行或每个像素填充到对齐的长度。若按紧密排列读取，第一个是对的，之后每一个都偏得更远一些。</translation>
    </message>
    <message>
        <source>Have the compiler stop before this layer, or write it with other ops.</source>
        <translation>让编译器在此层之前停止，或改用其他算子实现。</translation>
    </message>
    <message>
        <source>If this is x86 without VNNI, quantize weights to 7 bits (reduce_range), or to uint8. </source>
        <translation>如果这是没有 VNNI 的 x86，请把权重量化为 7 位（reduce_range）或 uint8。</translation>
    </message>
    <message>
        <source>Import the recipe, and call quantize(float model, output, calibration reader).</source>
        <translation>导入该文件，然后调用 quantize(浮点模型, 输出, 校准数据读取器)。</translation>
    </message>
    <message>
        <source>Import the recipe, and give espdl_quantize_onnx setting=setting(target).</source>
        <translation>导入该文件，并向 espdl_quantize_onnx 传入 setting=setting(target)。</translation>
    </message>
    <message>
        <source>It has {0:.0%} of the fine detail, as an antialiased or an area filter leaves.</source>
        <translation>它只有 {0:.0%} 的细节，与抗锯齿滤波或区域滤波的结果一样。</translation>
    </message>
    <message>
        <source>It has {0:.1f} times the fine detail, so it aliases: OpenCV&apos;s plain bilinear filter does that when it shrinks, and Pillow&apos;s antialiased one does not.</source>
        <translation>它的细节是预期的 {0:.1f} 倍，即出现了混叠：OpenCV 的普通双线性滤波在缩小时会这样，Pillow 的抗锯齿滤波则不会。</translation>
    </message>
    <message>
        <source>Its weights are all off by {0:+.0f} steps, with the zero point {1}.</source>
        <translation>其权重的量化值整体偏移了 {0:+.0f}，零点为 {1}。</translation>
    </message>
    <message>
        <source>Its weights are not the reference&apos;s. Check that both models come from one checkpoint. If it was pruned or trained further, compare it with its own float model to see what quantizing costs.</source>
        <translation>它的权重不是参考模型的权重。请检查两个模型是否来自同一个检查点。如果它经过剪枝或继续训练，请与它自己的浮点模型比对，以得知量化的代价。</translation>
    </message>
    <message>
        <source>Its weights have a scale for each channel already. Tuning rounds them so that the errors cancel.</source>
        <translation>其权重已经是逐通道量化。调优会以使误差相互抵消的方式舍入它们。</translation>
    </message>
    <message>
        <source>Its weights reach {0:.0f} steps, and the median channel uses only {1:.0f} of them.</source>
        <translation>其权重最大达到 {0:.0f} 个量化步长，而中位通道只用到其中 {1:.0f} 个。</translation>
    </message>
    <message>
        <source>Its weights&apos; scale is {0:.4g} times what they were quantized with.</source>
        <translation>其权重的缩放系数是生成量化值时所用系数的 {0:.4g} 倍。</translation>
    </message>
    <message>
        <source>Its {0} copies integers from {1} to {2} without converting them.</source>
        <translation>其 {0} 直接复制量化值而未做换算，输入为（{1}），输出却为（{2}）。</translation>
    </message>
    <message>
        <source>Judge the model by its result, or compare it with the float weights that it was quantized from.</source>
        <translation>请按结果评判该模型，或与它量化所依据的浮点权重比较。</translation>
    </message>
    <message>
        <source>Keep the decoding in float, give each part an output of its own, or bring the parts to one range before joining them.</source>
        <translation>把解码部分保持为浮点，给每个部分单独的输出，或在拼接前把各部分调到同一范围。</translation>
    </message>
    <message>
        <source>LiteRT gives NaN or wrong values for dynamic-range depthwise layers that have only one scale</source>
        <translation>对于只有一个缩放系数的动态范围量化深度卷积层，LiteRT 会给出 NaN 或错误的值</translation>
    </message>
    <message>
        <source>Measuring each layer&apos;s sensitivity</source>
        <translation>正在测量各层的敏感度</translation>
    </message>
    <message>
        <source>Measuring op types and blocks</source>
        <translation>正在测量各算子类型和各段</translation>
    </message>
    <message>
        <source>Measuring other shares</source>
        <translation>正在测量其他占比</translation>
    </message>
    <message>
        <source>Measuring the channels</source>
        <translation>正在测量各通道</translation>
    </message>
    <message>
        <source>Most of it arises in the runtime&apos;s own kernels: Ruyi&apos;s simulation does not show it.</source>
        <translation>大部分损失来自运行时自己的内核：Ruyi 的仿真中没有出现。</translation>
    </message>
    <message>
        <source>Name the float model first.</source>
        <translation>请先给出浮点模型。</translation>
    </message>
    <message>
        <source>Nearly all of them overflow the input&apos;s range.</source>
        <translation>它们几乎全部超出了输入的范围。</translation>
    </message>
    <message>
        <source>No dumped layer is plainly wrong, but the board&apos;s outputs are incomplete.</source>
        <translation>转储的各层没有明显错误，但板端的输出不完整。</translation>
    </message>
    <message>
        <source>No dumped layer is plainly wrong, yet the board&apos;s result is not the simulation&apos;s.</source>
        <translation>转储的各层没有明显错误，但板端的结果与仿真不同。</translation>
    </message>
    <message>
        <source>No layer is wrong by itself, and their small errors add up. This one is the noisiest, at {0:.1f} dB.</source>
        <translation>没有哪一层本身有错，是各层的小误差累积所致。这一层噪声最大，为 {0:.1f} dB。</translation>
    </message>
    <message>
        <source>No one layer stands out. The {0} layers {1} cause {2:.0%} of the loss, and this is the noisiest.</source>
        <translation>没有哪一层特别突出。{1} 这 {0} 层造成 {2:.0%} 的损失，此层噪声最大。</translation>
    </message>
    <message>
        <source>On the {0} samples that were tried, the board&apos;s result is that of {1}.</source>
        <translation>在试过的 {0} 个样本上，板端的结果都属于{1}。</translation>
    </message>
    <message>
        <source>Or give nodes_to_exclude={0}.</source>
        <translation>或者传入 nodes_to_exclude={0}。</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Pad with 0 after a ReLU, or with the lowest real value.</source>
        <translation>在 ReLU 之后用 0 填充，或用最小的真实值填充。</translation>
    </message>
    <message>
        <source>Pillow&apos;s antialiased bicubic</source>
        <translation>Pillow 的抗锯齿双三次</translation>
    </message>
    <message>
        <source>Pillow&apos;s antialiased bilinear</source>
        <translation>Pillow 的抗锯齿双线性</translation>
    </message>
    <message>
        <source>Put a PAD before the layer, so that the kernel pads nothing.</source>
        <translation>在该层之前加一个 PAD，使内核无需填充。</translation>
    </message>
    <message>
        <source>Quantization diverges from float at {0}: {1}.</source>
        <translation>量化结果从 {0} 开始偏离浮点：{1}。</translation>
    </message>
    <message>
        <source>Quantization-aware training, pruning and equalization do that, and so does another checkpoint. The layers&apos; values then differ, so Ruyi does not judge their ranges by this reference.</source>
        <translation>量化感知训练、剪枝和均衡都会这样，换了检查点也会这样。此时各层的值不同，所以 Ruyi 不按这个参考模型评判它们的范围。</translation>
    </message>
    <message>
        <source>RGB565 fields that were not widened to 8 bits</source>
        <translation>未扩展到 8 位的 RGB565 分量</translation>
    </message>
    <message>
        <source>Raise those channels&apos; weight scales until the bias fits.</source>
        <translation>请增大这些通道的权重缩放系数，直到偏置放得下。</translation>
    </message>
    <message>
        <source>Read it with the padded stride that the runtime reports, or ask for the output in its plain layout.</source>
        <translation>按运行时报告的含填充步幅读取，或要求以普通布局输出。</translation>
    </message>
    <message>
        <source>Reset the state before each independent sample, and dump again.</source>
        <translation>在每个独立样本之前重置状态，然后重新转储。</translation>
    </message>
    <message>
        <source>Resize with the filter that training used, or train and calibrate with the application&apos;s.</source>
        <translation>用训练时的滤波器缩放，或用应用程序的滤波器训练和校准。</translation>
    </message>
    <message>
        <source>Ruyi&apos;s own interpreter cannot run it, so its layers are not examined</source>
        <translation>Ruyi 自己的解释器无法运行它，因此未检查其各层</translation>
    </message>
    <message>
        <source>SQNR of each layer alone</source>
        <translation>每一层单独的 SQNR</translation>
    </message>
    <message>
        <source>SQNR of the result&apos;s parts</source>
        <translation>结果各部分的 SQNR</translation>
    </message>
    <message>
        <source>Save their real values as float32.</source>
        <translation>请将其实际值保存为 float32。</translation>
    </message>
    <message>
        <source>Send the channels in training&apos;s order.</source>
        <translation>按训练时的顺序发送各通道。</translation>
    </message>
    <message>
        <source>Set the mean and the scale that it was trained with.</source>
        <translation>请设置训练时所用的均值和缩放系数。</translation>
    </message>
    <message>
        <source>Set the state inputs to zero at the start of each sequence, and feed the outputs back within it.</source>
        <translation>在每个序列开始时把状态输入清零，并在序列内把输出回送给它们。</translation>
    </message>
    <message>
        <source>Share of the loss that each causes alone</source>
        <translation>各自单独造成的损失占比</translation>
    </message>
    <message>
        <source>SiLU, hard swish, GELU and sigmoid give nearly one value for all of a long tail. Calibration makes room for that tail, and the values that count are rounded coarsely.</source>
        <translation>SiLU、hard swish、GELU 和 sigmoid 对整条长尾给出几乎相同的值。校准为长尾留出了空间，真正重要的值却被粗糙地舍入。</translation>
    </message>
    <message>
        <source>So have {0} more changed.</source>
        <translation>另有 {0} 个也已改变。</translation>
    </message>
    <message>
        <source>Store the bias again in units of input scale times weight scale.</source>
        <translation>请以输入缩放系数乘权重缩放系数为单位重新存储偏置。</translation>
    </message>
    <message>
        <source>Swap the bytes of each value before the model runs.</source>
        <translation>在模型运行之前交换每个值的字节。</translation>
    </message>
    <message>
        <source>TensorFlow 1&apos;s bilinear</source>
        <translation>TensorFlow 1 的双线性</translation>
    </message>
    <message>
        <source>That is more than other runtimes differ by. Dump the tensors in between, to check each layer.</source>
        <translation>这比其他运行时之间的差异更大。请转储中间的张量，逐层检查。</translation>
    </message>
    <message>
        <source>The Edge TPU has only 8 bits, so cut the model before this layer, or tune it with 8 bits only.</source>
        <translation>Edge TPU 只有 8 位，因此请在此层之前截断模型，或只用 8 位调优。</translation>
    </message>
    <message>
        <source>The board computes the model rightly, but each result is held against another input.</source>
        <translation>板端对模型的计算是正确的，但每个结果都对应到了另一个输入。</translation>
    </message>
    <message>
        <source>The board diverges from the simulation at {0}: {1}.</source>
        <translation>板端从 {0} 开始偏离仿真：{1}。</translation>
    </message>
    <message>
        <source>The board diverges here by far more than at its other layers. If it runs a quantized model, give that model as the reference: only it can tell a wrong kernel from a badly quantized layer.</source>
        <translation>板端在此处的偏差远大于其他层。如果它运行的是量化模型，请以该模型为参考：只有它能区分内核错误和量化不佳的层。</translation>
    </message>
    <message>
        <source>The board is not judged yet</source>
        <translation>板端尚未判定</translation>
    </message>
    <message>
        <source>The board rounds as the {0} profile does, so simulate it with that profile.</source>
        <translation>板端的舍入方式与 {0} 配置相同，请用该配置仿真。</translation>
    </message>
    <message>
        <source>The board stores it {0}: {1:,} values for {2:,}.</source>
        <translation>板端的存储方式是{0}：用 {1:,} 个值存放 {2:,} 个。</translation>
    </message>
    <message>
        <source>The board {0}. </source>
        <translation>板端{0}。</translation>
    </message>
    <message>
        <source>The board&apos;s dumps cannot be read</source>
        <translation>无法读取板端的转储</translation>
    </message>
    <message>
        <source>The board&apos;s program computes this layer: check its code, its strides and its 20.12 scaling.</source>
        <translation>这一层由板端程序计算：请检查它的代码、行跨度和 20.12 定标。</translation>
    </message>
    <message>
        <source>The board&apos;s results differ</source>
        <translation>板端的结果不一致</translation>
    </message>
    <message>
        <source>The bytes of each value are in the other order.</source>
        <translation>每个值的字节顺序相反。</translation>
    </message>
    <message>
        <source>The bytes of float32 values were copied into the {0} input.</source>
        <translation>float32 值的字节被直接复制到了 {0} 输入中。</translation>
    </message>
    <message>
        <source>The camera&apos;s frame was turned into RGB by the rules of another format, so the model sees other colours or another contrast. Exchanging red and blue, or changing the mean and scale, does not put that right.</source>
        <translation>相机的图像帧按另一种格式的规则转成了 RGB，所以模型看到的颜色或对比度不对。交换红蓝通道或修改均值和缩放都无法纠正。</translation>
    </message>
    <message>
        <source>The dump lacks the input, so Ruyi looked for one that gives the board&apos;s values. </source>
        <translation>转储中没有输入，所以 Ruyi 寻找了能得出板端数值的输入。</translation>
    </message>
    <message>
        <source>The integers have no scale and zero point, so nothing says which real values they stand for.</source>
        <translation>这些整数没有缩放系数和零点，无从得知它们代表的真实值。</translation>
    </message>
    <message>
        <source>The largest channel sets the weights&apos; scale, and the small ones get a few levels or none. It is typical of depthwise layers after batch norm is folded in.</source>
        <translation>最大的通道决定了权重的缩放系数，小通道只分到几级，甚至一级也没有。这在折叠批归一化之后的深度卷积层中很常见。</translation>
    </message>
    <message>
        <source>The model has learnt that bars of one colour are nothing, and takes others for content.</source>
        <translation>模型已学会把某种颜色的边条当作空白，而会把其他颜色当作内容。</translation>
    </message>
    <message>
        <source>The model is given something other than the sample, so its result cannot be trusted.</source>
        <translation>模型得到的不是该样本，所以其结果不可信。</translation>
    </message>
    <message>
        <source>The model is right, and the application reports the integers as scores. The highest is still the highest, so it goes unnoticed until a threshold, a softmax or a box is computed from them.</source>
        <translation>模型是正确的，但应用程序把整数当作分数报告。最高的仍然最高，所以在用它们计算阈值、softmax 或检测框之前不易察觉。</translation>
    </message>
    <message>
        <source>The model is sensitive to rounding. Measure its accuracy on the board, on many samples.</source>
        <translation>该模型对舍入敏感。请在板端用大量样本测量其精度。</translation>
    </message>
    <message>
        <source>The model keeps state from one inference to the next, and it was not reset after the previous one. A right kernel then starts from the wrong values, and each result depends on the samples before it.</source>
        <translation>模型在两次推理之间保留状态，而上一次之后没有重置。正确的内核因此从错误的值开始，每个结果都取决于之前的样本。</translation>
    </message>
    <message>
        <source>The other ranges fit these very samples, so calibrating on them again changes nothing. Look for a range that was set by hand, or tied to another tensor&apos;s.</source>
        <translation>其他范围恰好与这些样本吻合，因此再用它们校准不会有任何变化。请查找手工设定的范围，或与其他张量绑定的范围。</translation>
    </message>
    <message>
        <source>The picture itself is right. The letterbox&apos;s bars are {0}, where {1} is expected.</source>
        <translation>图片本身是正确的。letterbox 的边条是{0}，而预期是{1}。</translation>
    </message>
    <message>
        <source>The real values and the step</source>
        <translation>真实值与步长</translation>
    </message>
    <message>
        <source>The samples that were tried do not show it.</source>
        <translation>所尝试的样本中没有出现这一损失。</translation>
    </message>
    <message>
        <source>The sent picture is the expected one, resized with another filter. </source>
        <translation>发送的图片就是预期的图片，只是用了另一种滤波器缩放。</translation>
    </message>
    <message>
        <source>The sent picture matches {0} ({1:.1%} of its variance)</source>
        <translation>发送的图片符合{0}（其方差的 {1:.1%}）</translation>
    </message>
    <message>
        <source>The sent picture matches {0} ({1:.1%} of its variance).</source>
        <translation>发送的图片符合{0}（其方差的 {1:.1%}）。</translation>
    </message>
    <message>
        <source>The sent values differ from the expected ones ({0:.1f} dB), and no layout, stride, channel order, scale, pixel format or resize that Ruyi knows explains it.</source>
        <translation>发送的值与预期不同（{0:.1f} dB），Ruyi 已知的布局、步幅、通道顺序、缩放、像素格式或尺寸调整都无法解释。</translation>
    </message>
    <message>
        <source>The toolchain&apos;s range for this tensor does not fit its values. Within that range the layer is right, so its kernel is not to blame.</source>
        <translation>工具链为此张量设定的范围不适合它的数值。在该范围内此层是正确的，所以不是内核的问题。</translation>
    </message>
    <message>
        <source>The two models&apos; layers cannot be exchanged, so Ruyi cannot tell where it arises.</source>
        <translation>两个模型的层无法互换，因此 Ruyi 无法判断损失来自何处。</translation>
    </message>
    <message>
        <source>The value {0:.4g}, which the {1} after it is meant to ignore, has set the range, so a step is {2:.3g}.</source>
        <translation>值 {0:.4g} 本应被其后的 {1} 忽略，却决定了范围，使步长达到 {2:.3g}。</translation>
    </message>
    <message>
        <source>The width of the logarithmic values.</source>
        <translation>对数量化的位宽。</translation>
    </message>
    <message>
        <source>The {0} {1} layers cause {2:.0%} of the loss, and this is the noisiest.</source>
        <translation>{0} 个 {1} 层造成 {2:.0%} 的损失，此层噪声最大。</translation>
    </message>
    <message>
        <source>These tensors were read after the run, when the runtime had reused their memory for later layers. The dump is at fault, and shows no wrong layer.</source>
        <translation>这些张量是在运行结束后读取的，那时运行时已把它们的内存用于后面的层。问题出在转储，它并未显示任何层有错。</translation>
    </message>
    <message>
        <source>They were normalized once too often, so only {0} of the input&apos;s levels are used.</source>
        <translation>它们被多归一化了一次，所以只用到了输入的 {0} 个量化级。</translation>
    </message>
    <message>
        <source>This layer alone causes {0:.0%} of the loss.</source>
        <translation>仅此一层就造成 {0:.0%} 的损失。</translation>
    </message>
    <message>
        <source>This loss was measured, and no cause that Ruyi knows recovers it.</source>
        <translation>这一损失是实测得到的，Ruyi 已知的原因都不能挽回它。</translation>
    </message>
    <message>
        <source>This run agrees, but a later one gave other values for the same input.</source>
        <translation>这次运行一致，但后来的一次运行对同一输入给出了不同的值。</translation>
    </message>
    <message>
        <source>This state input reaches {0:.4g} on the board, and {1:.4g} at this sample.</source>
        <translation>此状态输入在板端达到 {0:.4g}，在该样本处为 {1:.4g}。</translation>
    </message>
    <message>
        <source>To forbid this, pass --no-keep-wider, or turn off Keep fragile parts wider in the project&apos;s settings.</source>
        <translation>若要禁止，请使用 --no-keep-wider，或在项目设置中关闭“为脆弱部分保留更高精度”。</translation>
    </message>
    <message>
        <source>Transpose or reshape it at the end of the model, or change how the application reads it.</source>
        <translation>请在模型末尾转置或重塑它，或修改应用的读取方式。</translation>
    </message>
    <message>
        <source>Transpose the weights when converting.</source>
        <translation>请在转换时转置权重。</translation>
    </message>
    <message>
        <source>Try another release of {0}, or write the layer with other ops.</source>
        <translation>请试用 {0} 的其他版本，或改用其他算子实现该层。</translation>
    </message>
    <message>
        <source>Trying what brings the result back</source>
        <translation>正在尝试能挽回结果的办法</translation>
    </message>
    <message>
        <source>Use a mask of about 20 below the lowest score, or keep the masking and the softmax in float.</source>
        <translation>请使用比最低分数低约 20 的掩码，或把掩码和 softmax 保持为浮点。</translation>
    </message>
    <message>
        <source>Use a scale for each channel. Where the target cannot, tuning applies cross-layer equalization and bias correction.</source>
        <translation>请使用逐通道缩放。若目标平台不支持，调优会进行跨层均衡和偏置校正。</translation>
    </message>
    <message>
        <source>Use the runtime&apos;s reference kernel for this op in place of an optimized one, or update the runtime.</source>
        <translation>对此算子使用运行时的参考内核而不是优化内核，或更新运行时。</translation>
    </message>
    <message>
        <source>Values</source>
        <translation>数值</translation>
    </message>
    <message>
        <source>What the lowest and highest integers mean</source>
        <translation>两端量化值对应的实数</translation>
    </message>
    <message>
        <source>With one range for its input and its output</source>
        <translation>输入与输出改用同一范围后</translation>
    </message>
    <message>
        <source>With that undone</source>
        <translation>消除该故障后</translation>
    </message>
    <message>
        <source>With that zero point</source>
        <translation>改用该零点后</translation>
    </message>
    <message>
        <source>With the bias stored in the right scale</source>
        <translation>按正确的缩放系数存储偏置后</translation>
    </message>
    <message>
        <source>With the constant kept out of the range</source>
        <translation>把该常数排除在范围之外后</translation>
    </message>
    <message>
        <source>With the input&apos;s faults undone</source>
        <translation>消除输入的各项故障后</translation>
    </message>
    <message>
        <source>With the input&apos;s scale and zero point</source>
        <translation>改用输入的缩放系数和零点后</translation>
    </message>
    <message>
        <source>With the other faults fixed, {0:.0%} of the loss is left. </source>
        <translation>修复其他故障后，还剩 {0:.0%} 的损失。</translation>
    </message>
    <message>
        <source>With the parts joined in float</source>
        <translation>以浮点拼接各部分后</translation>
    </message>
    <message>
        <source>With the ranges set from these samples</source>
        <translation>按这些样本重设范围后</translation>
    </message>
    <message>
        <source>With the reference&apos;s attributes</source>
        <translation>改用参考模型的属性后</translation>
    </message>
    <message>
        <source>With the reference&apos;s layer in its place</source>
        <translation>换成参考模型的层后</translation>
    </message>
    <message>
        <source>With the reference&apos;s weights</source>
        <translation>改用参考模型的权重后</translation>
    </message>
    <message>
        <source>With the reference&apos;s {0}</source>
        <translation>改用参考模型的{0}后</translation>
    </message>
    <message>
        <source>With the small channels given room</source>
        <translation>给小通道留出空间后</translation>
    </message>
    <message>
        <source>With the weights in the right order</source>
        <translation>按正确顺序排列权重后</translation>
    </message>
    <message>
        <source>With the weights quantized again</source>
        <translation>重新量化权重后</translation>
    </message>
    <message>
        <source>With the weights&apos; channels in the reference&apos;s order</source>
        <translation>将权重通道改为参考模型的顺序后</translation>
    </message>
    <message>
        <source>With the {0} profile</source>
        <translation>改用 {0} 配置后</translation>
    </message>
    <message>
        <source>With these layers in float</source>
        <translation>把这些层改为浮点后</translation>
    </message>
    <message>
        <source>With these tensors in float</source>
        <translation>将这些张量保持为浮点后</translation>
    </message>
    <message>
        <source>With these tensors quantized again</source>
        <translation>重新量化这些张量后</translation>
    </message>
    <message>
        <source>With those ranges cut</source>
        <translation>裁剪这些范围后</translation>
    </message>
    <message>
        <source>With those weight scales raised and the biases stored again</source>
        <translation>增大这些权重缩放系数并重新存储偏置后</translation>
    </message>
    <message>
        <source>Without it the net cannot be mapped.</source>
        <translation>没有它就无法转换网络。</translation>
    </message>
    <message>
        <source>Write an index as NumPy does, such as [0, 2:5, :, 3] or [..., 3].</source>
        <translation>请按 NumPy 的写法输入索引，如 [0, 2:5, :, 3] 或 [..., 3]。</translation>
    </message>
    <message>
        <source>Write its kernel and register it with AddCustom, or cut the model before it.</source>
        <translation>编写其实现并用 AddCustom 注册，或在它之前截断模型。</translation>
    </message>
    <message>
        <source>Write the layer with other ops, or keep it off the accelerator.</source>
        <translation>改用其他算子实现该层，或不让它在加速器上运行。</translation>
    </message>
    <message>
        <source>Write their shapes in the file.</source>
        <translation>在文件中写明它们的形状。</translation>
    </message>
    <message>
        <source>Written again</source>
        <translation>重新写出后</translation>
    </message>
    <message>
        <source>Y, U and V, never converted to RGB</source>
        <translation>未转换为 RGB 的 Y、U、V</translation>
    </message>
    <message>
        <source>Y, then U and V interleaved at half height</source>
        <translation>Y 平面，后接半高的 UV 交织平面</translation>
    </message>
    <message>
        <source>Y, then V and U interleaved at full height</source>
        <translation>Y 平面，后接全高的 VU 交织平面</translation>
    </message>
    <message>
        <source>Y, then V and U interleaved at half height (NV21)</source>
        <translation>Y 平面，后接半高的 VU 交织平面（NV21）</translation>
    </message>
    <message>
        <source>a BT.601 frame that was decoded as BT.709</source>
        <translation>按 BT.709 解码的 BT.601 帧</translation>
    </message>
    <message>
        <source>a BT.709 frame that was decoded as BT.601</source>
        <translation>按 BT.601 解码的 BT.709 帧</translation>
    </message>
    <message>
        <source>a YUV frame whose U and V were read as signed bytes</source>
        <translation>U 和 V 被当作有符号字节读取的 YUV 帧</translation>
    </message>
    <message>
        <source>a YUV frame with U and V swapped, as when NV12 is decoded as NV21, or I420 as YV12</source>
        <translation>U 和 V 互换的 YUV 帧，如把 NV12 当作 NV21、或把 I420 当作 YV12 解码</translation>
    </message>
    <message>
        <source>a YUYV frame that was decoded as UYVY, or the reverse</source>
        <translation>按 UYVY 解码的 YUYV 帧，或相反</translation>
    </message>
    <message>
        <source>a chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>a crop of the centre, without scaling</source>
        <translation>未缩放的中心裁剪</translation>
    </message>
    <message>
        <source>a crop to the central {0:.0%} of the width and {1:.0%} of the height</source>
        <translation>裁剪到中央 {0:.0%} 的宽度和 {1:.0%} 的高度</translation>
    </message>
    <message>
        <source>a dump holds one sample, so it is held against {0}, the nearest of {1}</source>
        <translation>一份 Dump 只含一个样本，因此与 {1} 个样本中最接近的 {0} 比对</translation>
    </message>
    <message>
        <source>a dump holds one sample, so only {0}, is compared</source>
        <translation>一份 Dump 只含一个样本，因此只比对 {0}</translation>
    </message>
    <message>
        <source>a grey picture that was made with red and blue exchanged</source>
        <translation>红蓝互换后生成的灰度图</translation>
    </message>
    <message>
        <source>a layout difference, with {0}</source>
        <translation>数据排布不同：{0}</translation>
    </message>
    <message>
        <source>a layout difference: it is {0}</source>
        <translation>布局不同：{0}</translation>
    </message>
    <message>
        <source>a layout difference: it {0}</source>
        <translation>布局不同：它{0}</translation>
    </message>
    <message>
        <source>a letterbox</source>
        <translation>letterbox</translation>
    </message>
    <message>
        <source>a picture with sRGB&apos;s gamma applied twice</source>
        <translation>应用了两次 sRGB 伽马的图片</translation>
    </message>
    <message>
        <source>a planar I420 frame that was decoded as NV12</source>
        <translation>按 NV12 解码的平面 I420 帧</translation>
    </message>
    <message>
        <source>a projection</source>
        <translation>投影层</translation>
    </message>
    <message>
        <source>a shift of {0} pixels to the right and {1} down</source>
        <translation>向右平移 {0} 像素、向下平移 {1} 像素</translation>
    </message>
    <message>
        <source>accumulator</source>
        <translation>累加器</translation>
    </message>
    <message>
        <source>accumulator * multiplier, before rounding</source>
        <translation>累加器 * 乘数，尚未舍入</translation>
    </message>
    <message>
        <source>actual {0}</source>
        <translation>实际 {0}</translation>
    </message>
    <message>
        <source>added where it must be subtracted</source>
        <translation>本应减去却被加上</translation>
    </message>
    <message>
        <source>all zero</source>
        <translation>全零</translation>
    </message>
    <message>
        <source>also the graph</source>
        <translation>另加网络图</translation>
    </message>
    <message>
        <source>also the segments</source>
        <translation>另加分段</translation>
    </message>
    <message>
        <source>also weights and dumps</source>
        <translation>另加权重和 Dump</translation>
    </message>
    <message>
        <source>an NV12 frame that was decoded as planar I420</source>
        <translation>按平面 I420 解码的 NV12 帧</translation>
    </message>
    <message>
        <source>an RGB565 frame that was unpacked with its two bytes swapped</source>
        <translation>解包时两个字节互换的 RGB565 帧</translation>
    </message>
    <message>
        <source>an arena of {0:,} bytes {1}: the tensors take {2:,}, and with its records and temporary allocations TFLite Micro needs an estimated {3:,} on a 64-bit machine</source>
        <translation>{0:,} 字节的 Arena {1}：张量占 {2:,} 字节，加上记录和临时分配，TFLite Micro 在 64 位机器上估计需要 {3:,} 字节</translation>
    </message>
    <message>
        <source>an estimated {0} of the answers are lost</source>
        <translation>估计损失 {0} 的正确答案</translation>
    </message>
    <message>
        <source>an estimated {0} of {1} ops, with {2:.0%} of the MACs, would run on the CPU</source>
        <translation>估计 {1} 个算子中有 {0} 个（占 MAC 的 {2:.0%}）将在 CPU 上运行</translation>
    </message>
    <message>
        <source>area</source>
        <translation>区域</translation>
    </message>
    <message>
        <source>arena-size</source>
        <translation>Arena 不足</translation>
    </message>
    <message>
        <source>as given</source>
        <translation>手动指定</translation>
    </message>
    <message>
        <source>as the model reads it</source>
        <translation>模型实际读到的</translation>
    </message>
    <message>
        <source>as {0}</source>
        <translation>格式：{0}</translation>
    </message>
    <message>
        <source>at an SQNR of {0:.1f} dB</source>
        <translation>SQNR 为 {0:.1f} dB</translation>
    </message>
    <message>
        <source>at half-pixel centres</source>
        <translation>在半像素中心</translation>
    </message>
    <message>
        <source>axis order</source>
        <translation>维度顺序</translation>
    </message>
    <message>
        <source>bias</source>
        <translation>偏置</translation>
    </message>
    <message>
        <source>bias-overflow</source>
        <translation>偏置溢出</translation>
    </message>
    <message>
        <source>bias-scale</source>
        <translation>偏置缩放系数</translation>
    </message>
    <message>
        <source>bicubic</source>
        <translation>双三次</translation>
    </message>
    <message>
        <source>bilinear</source>
        <translation>双线性</translation>
    </message>
    <message>
        <source>blue first</source>
        <translation>蓝色在前</translation>
    </message>
    <message>
        <source>board</source>
        <translation>板端</translation>
    </message>
    <message>
        <source>board or instruction simulator dumps</source>
        <translation>板端或指令仿真 Dump</translation>
    </message>
    <message>
        <source>by COCO&apos;s ids</source>
        <translation>按 COCO 编号</translation>
    </message>
    <message>
        <source>by name</source>
        <translation>按名称</translation>
    </message>
    <message>
        <source>by number</source>
        <translation>按序号</translation>
    </message>
    <message>
        <source>by the kernel, {0}</source>
        <translation>由算子计算，{0}</translation>
    </message>
    <message>
        <source>by the labels, all {0} true boxes are kept</source>
        <translation>对照标注，{0} 个正确框全部保留</translation>
    </message>
    <message>
        <source>by the labels, {0} of {1} true boxes are lost</source>
        <translation>对照标注，{1} 个正确框中丢失 {0} 个</translation>
    </message>
    <message>
        <source>by up to 1 step</source>
        <translation>最多相差 1 个量化步长</translation>
    </message>
    <message>
        <source>by up to {0:.0f} steps</source>
        <translation>最多相差 {0:.0f} 个量化步长</translation>
    </message>
    <message>
        <source>calibration boxes</source>
        <translation>校准框</translation>
    </message>
    <message>
        <source>calibration images</source>
        <translation>校准图片</translation>
    </message>
    <message>
        <source>calibration-range</source>
        <translation>校准范围</translation>
    </message>
    <message>
        <source>candidate</source>
        <translation>候选</translation>
    </message>
    <message>
        <source>centred nearest-neighbour</source>
        <translation>中心对齐的最近邻</translation>
    </message>
    <message>
        <source>channel {0}</source>
        <translation>通道 {0}</translation>
    </message>
    <message>
        <source>channel {0} of {1} is wrong even when fed the reference input</source>
        <translation>即使以参考模型的数据为输入，通道 {0}（共 {1} 个）仍然出错</translation>
    </message>
    <message>
        <source>channel-imbalance</source>
        <translation>通道不均衡</translation>
    </message>
    <message>
        <source>channel-order</source>
        <translation>通道顺序</translation>
    </message>
    <message>
        <source>channels rescaled in {0} layers</source>
        <translation>重新缩放了 {0} 层的通道</translation>
    </message>
    <message>
        <source>channels {0}</source>
        <translation>通道 {0}</translation>
    </message>
    <message>
        <source>channels {0} of {1} are wrong even when fed the reference input</source>
        <translation>即使以参考模型的数据为输入，通道 {0}（共 {1} 个）仍然出错</translation>
    </message>
    <message>
        <source>check only</source>
        <translation>仅检查</translation>
    </message>
    <message>
        <source>clamped</source>
        <translation>限幅后</translation>
    </message>
    <message>
        <source>columns</source>
        <translation>列数</translation>
    </message>
    <message>
        <source>compiled model</source>
        <translation>已编译模型</translation>
    </message>
    <message>
        <source>computes its {0} at run time, and TFLite Micro needs a constant</source>
        <translation>的{0} 在运行时计算，而 TFLite Micro 要求为常量</translation>
    </message>
    <message>
        <source>computes {0} where the reference has {1}</source>
        <translation>计算的是 {0}，而参考模型是 {1}</translation>
    </message>
    <message>
        <source>configuration</source>
        <translation>配置</translation>
    </message>
    <message>
        <source>constant</source>
        <translation>常量</translation>
    </message>
    <message>
        <source>copied as if its runs of {0:,} values started {1:,} apart, which they do not</source>
        <translation>按每段 {0:,} 个值、起点相隔 {1:,} 复制，而实际并非如此</translation>
    </message>
    <message>
        <source>count as having no objects</source>
        <translation>按没有目标计</translation>
    </message>
    <message>
        <source>counts the padding in its divisor, where the reference leaves it out</source>
        <translation>把填充计入除数，而参考模型不计入</translation>
    </message>
    <message>
        <source>cpu-fallback</source>
        <translation>回退到 CPU</translation>
    </message>
    <message>
        <source>crop at the top left</source>
        <translation>从左上角裁剪</translation>
    </message>
    <message>
        <source>custom options</source>
        <translation>自定义选项</translation>
    </message>
    <message>
        <source>differs only at the border, so it pads with other values</source>
        <translation>只在边界处不同，因此填充值不同</translation>
    </message>
    <message>
        <source>does not exist in TFLite Micro, in any version</source>
        <translation>在任何版本的 TFLite Micro 中都不存在</translation>
    </message>
    <message>
        <source>each batch of {0} in it is one sample, whose class or boxes are its first&apos;s</source>
        <translation>其中每 {0} 个一批算作一个样本，其类别或框取自该批的第一个</translation>
    </message>
    <message>
        <source>exact</source>
        <translation>完全一致</translation>
    </message>
    <message>
        <source>expected</source>
        <translation>期望值</translation>
    </message>
    <message>
        <source>expected {0}</source>
        <translation>期望 {0}</translation>
    </message>
    <message>
        <source>fed the reference input, it causes {0:.0%} of the loss by itself</source>
        <translation>即使输入参考值，它自身也造成 {0:.0%} 的损失</translation>
    </message>
    <message>
        <source>fed the reference input, {0}</source>
        <translation>以参考模型的数据为输入时，{0}</translation>
    </message>
    <message>
        <source>fed the same input, {0}</source>
        <translation>输入相同时，{0}</translation>
    </message>
    <message>
        <source>flattens its input {0}</source>
        <translation>将输入{0}展平</translation>
    </message>
    <message>
        <source>float16 ends at 65,504. A larger value, or a sum of squares on the way to a smaller one, becomes infinite, and later layers turn that into NaN or zeros.</source>
        <translation>float16 最大只能表示 65,504。更大的值，或中间过程的平方和，会变成无穷大，后续各层再把它变成 NaN 或零。</translation>
    </message>
    <message>
        <source>folded in</source>
        <translation>已融合</translation>
    </message>
    <message>
        <source>fp16-overflow</source>
        <translation>FP16 溢出</translation>
    </message>
    <message>
        <source>from the corners of the pixels</source>
        <translation>从像素的角点</translation>
    </message>
    <message>
        <source>from the input range of {0}</source>
        <translation>根据 {0} 的输入范围</translation>
    </message>
    <message>
        <source>from the metadata of {0}</source>
        <translation>根据 {0} 的元数据</translation>
    </message>
    <message>
        <source>from {0} gives only {1} in TFLite Micro, not {2}</source>
        <translation>在 TFLite Micro 中由 {0} 只能得到 {1}，不能得到 {2}</translation>
    </message>
    <message>
        <source>functional simulator dumps</source>
        <translation>功能仿真 Dump</translation>
    </message>
    <message>
        <source>gives the reference&apos;s values in another order</source>
        <translation>给出的值与参考模型相同但顺序不同</translation>
    </message>
    <message>
        <source>gives {0:.4g} times the reference&apos;s values</source>
        <translation>给出的值是参考模型的 {0:.4g} 倍</translation>
    </message>
    <message>
        <source>has a bias scale that is not its input&apos;s scale times its weights&apos;</source>
        <translation>的偏置缩放系数不等于输入与权重缩放系数之积</translation>
    </message>
    <message>
        <source>has a fused {0}</source>
        <translation>融合了 {0}</translation>
    </message>
    <message>
        <source>has a size above 1 outside its {0} innermost dimensions</source>
        <translation>在最内 {0} 个维度之外还有大于 1 的维度</translation>
    </message>
    <message>
        <source>has an ellipsis or a new axis</source>
        <translation>含有省略号或新增维度</translation>
    </message>
    <message>
        <source>has an output that is not one-dimensional</source>
        <translation>的输出不是一维的</translation>
    </message>
    <message>
        <source>has different dilations in x and y</source>
        <translation>在 x 和 y 方向的空洞率不同</translation>
    </message>
    <message>
        <source>has intermediate tensors with a size, which TFLite Micro cannot plan</source>
        <translation>含有大小非零的中间张量，TFLite Micro 无法为其规划内存</translation>
    </message>
    <message>
        <source>has more than {0} dimensions</source>
        <translation>的维数超过 {0}</translation>
    </message>
    <message>
        <source>has no {0} kernel in TFLite Micro{1}; it takes {2}</source>
        <translation>在 TFLite Micro 中没有 {0} 实现{1}；它支持 {2}</translation>
    </message>
    <message>
        <source>has outputs without a shape, so the arena has no room for them</source>
        <translation>的输出没有形状，Arena 中无法为其留出空间</translation>
    </message>
    <message>
        <source>has slopes that differ along more than one axis</source>
        <translation>的斜率沿不止一个维度变化</translation>
    </message>
    <message>
        <source>has strides other than 1</source>
        <translation>的步长不为 1</translation>
    </message>
    <message>
        <source>has the epsilon {0:g} where the reference has {1:.3g}</source>
        <translation>的 epsilon 是 {0:g}，而参考模型是 {1:.3g}</translation>
    </message>
    <message>
        <source>has the scale {0:.3g}</source>
        <translation>的缩放系数为 {0:.3g}</translation>
    </message>
    <message>
        <source>has the scale {0:g}</source>
        <translation>的缩放系数为 {0:g}</translation>
    </message>
    <message>
        <source>has the top bit of each byte flipped</source>
        <translation>每个字节的最高位都被翻转</translation>
    </message>
    <message>
        <source>has the zero point {0}, which is not a value of {1}</source>
        <translation>的零点为 {0}，超出 {1} 的范围</translation>
    </message>
    <message>
        <source>has weights that are computed at run time</source>
        <translation>的权重在运行时计算</translation>
    </message>
    <message>
        <source>has {0} dimensions, and TFLite&apos;s kernels take {1}</source>
        <translation>有 {0} 个维度，而 TFLite 的算子最多支持 {1} 个</translation>
    </message>
    <message>
        <source>has {0} weights</source>
        <translation>的权重为 {0}</translation>
    </message>
    <message>
        <source>has {0} {1} where the reference has {2}</source>
        <translation>的 {0} 是 {1}，而参考模型是 {2}</translation>
    </message>
    <message>
        <source>has {0}, and TFLite Micro runs only the plain form</source>
        <translation>含有{0}，而 TFLite Micro 只能运行基本形式</translation>
    </message>
    <message>
        <source>held a spike</source>
        <translation>含有尖峰</translation>
    </message>
    <message>
        <source>image list</source>
        <translation>图片列表</translation>
    </message>
    <message>
        <source>in float32</source>
        <translation>float32 结果</translation>
    </message>
    <message>
        <source>in its input</source>
        <translation>在输入中</translation>
    </message>
    <message>
        <source>in its output</source>
        <translation>在输出中</translation>
    </message>
    <message>
        <source>in runs of {0:,} values that start {1:,} apart</source>
        <translation>每段 {0:,} 个值、各段起点相隔 {1:,}</translation>
    </message>
    <message>
        <source>in the order of their ids</source>
        <translation>按编号顺序</translation>
    </message>
    <message>
        <source>in {0} order instead of {1}</source>
        <translation>按 {0} 而非 {1} 排列</translation>
    </message>
    <message>
        <source>input &apos;{0}&apos; has a dynamic shape, which TFLite Micro fixes at {1}</source>
        <translation>输入“{0}”的形状是动态的，TFLite Micro 会将其固定为 {1}</translation>
    </message>
    <message>
        <source>input &apos;{0}&apos; is set to {1}, after the first picture</source>
        <translation>输入“{0}”已按第一张图片设为 {1}</translation>
    </message>
    <message>
        <source>input &apos;{0}&apos; is {1}, and nothing tells its open sizes</source>
        <translation>输入“{0}”为 {1}，其动态尺寸无从确定</translation>
    </message>
    <message>
        <source>input-order</source>
        <translation>输入顺序</translation>
    </message>
    <message>
        <source>input-scale</source>
        <translation>输入归一化</translation>
    </message>
    <message>
        <source>invalid-quantization</source>
        <translation>量化参数无效</translation>
    </message>
    <message>
        <source>is 2^{0} times too large</source>
        <translation>是应有值的 2^{0} 倍</translation>
    </message>
    <message>
        <source>is a {0}, which Ruyi cannot run and so cannot calibrate</source>
        <translation>是 {0}，Ruyi 无法运行，因而无法校准</translation>
    </message>
    <message>
        <source>is a {0}, which TFLite has no op for</source>
        <translation>是 {0}，TFLite 没有对应的算子</translation>
    </message>
    <message>
        <source>is hybrid, with {0} input and {1} weights</source>
        <translation>是混合量化的：输入为 {0}，权重为 {1}</translation>
    </message>
    <message>
        <source>is not among Coral&apos;s supported ops</source>
        <translation>不在 Coral 支持的算子之列</translation>
    </message>
    <message>
        <source>is too small</source>
        <translation>太小</translation>
    </message>
    <message>
        <source>is {0}</source>
        <translation>排布不同：{0}</translation>
    </message>
    <message>
        <source>it asks only for a check, so there is no package to run</source>
        <translation>它只要求检查，因此没有可运行的模型包</translation>
    </message>
    <message>
        <source>it cannot run, so {0}</source>
        <translation>模型无法运行，因此{0}</translation>
    </message>
    <message>
        <source>it computes in float16 or float64, and quantizers take float32</source>
        <translation>它以 float16 或 float64 计算，而量化器只接受 float32</translation>
    </message>
    <message>
        <source>it gives other values ({0})</source>
        <translation>输出的值不同（{0}）</translation>
    </message>
    <message>
        <source>it has boxes for none of the samples: it names {0}, and they begin with {1}</source>
        <translation>其中没有任何样本的框：它提到的是 {0}，而第一个样本是 {1}</translation>
    </message>
    <message>
        <source>it has no float32 tensor to quantize</source>
        <translation>没有可量化的 float32 张量</translation>
    </message>
    <message>
        <source>it has {0} samples a second, and the model does not say how many it expects</source>
        <translation>其采样率为 {0} Hz，而模型未说明所需的采样率</translation>
    </message>
    <message>
        <source>it holds 8-bit pixels, and nothing says how to scale them, so the model gets 0 to 255</source>
        <translation>其中是 8 位像素，且未说明如何缩放，因此模型得到的是 0 到 255</translation>
    </message>
    <message>
        <source>it is resampled from {0} to {1} Hz</source>
        <translation>已从 {0} Hz 重采样到 {1} Hz</translation>
    </message>
    <message>
        <source>it keeps state between runs, but each sample starts from fresh state</source>
        <translation>该模型在多次运行之间保留状态，但每个样本都从初始状态开始</translation>
    </message>
    <message>
        <source>it was given another input ({0:.1f} dB): check its preprocessing</source>
        <translation>它得到的是另一个输入（{0:.1f} dB）：请检查其预处理</translation>
    </message>
    <message>
        <source>it would change what the ranges in the project mean</source>
        <translation>这会改变工程中已设范围的含义</translation>
    </message>
    <message>
        <source>it {0}</source>
        <translation>它{0}</translation>
    </message>
    <message>
        <source>its bytes are read as {0}, which they look like, not as {1}</source>
        <translation>其字节看起来像 {0}，因此按此读取，而非 {1}</translation>
    </message>
    <message>
        <source>its columns are taken in order, since &apos;{0}&apos; names no class</source>
        <translation>“{0}”不是类别名，因此各列按顺序采用</translation>
    </message>
    <message>
        <source>its error is {0:.0%} of the signal</source>
        <translation>误差为信号的 {0:.0%}</translation>
    </message>
    <message>
        <source>its folders are not named after the samples, so they are taken in order</source>
        <translation>其文件夹未按样本命名，因此按顺序对应</translation>
    </message>
    <message>
        <source>its lines are read as a box and keypoints, and not as polygons</source>
        <translation>其各行按框和关键点读取，而非多边形</translation>
    </message>
    <message>
        <source>its negative end</source>
        <translation>负半轴被</translation>
    </message>
    <message>
        <source>its outputs are not those of {0}</source>
        <translation>它的输出与 {0} 的不同</translation>
    </message>
    <message>
        <source>its samples are {0}, and are transposed to {1}</source>
        <translation>其样本为 {0}，已转置为 {1}</translation>
    </message>
    <message>
        <source>its shape, {0}</source>
        <translation>其形状，{0}</translation>
    </message>
    <message>
        <source>its values are read as {0}, but they look like {1}, with the channels on the other axis</source>
        <translation>其值按 {0} 读取，但看起来像通道在另一轴上的 {1}</translation>
    </message>
    <message>
        <source>its values come from {0}. Layers that run alone, edits and other experiments use Ruyi&apos;s interpreter, with the {1} profile</source>
        <translation>其数值由 {0} 计算。单独运行某层、修改数值和其他实验使用 Ruyi 的解释器（{1} 算术配置）</translation>
    </message>
    <message>
        <source>its {0} steps are cut into {1} windows of {2}, {3} apart</source>
        <translation>其 {0} 步被切成 {1} 个窗口，每个 {2} 步，间隔 {3}</translation>
    </message>
    <message>
        <source>joins a constant that is not plain zero padding</source>
        <translation>拼接了并非纯零填充的常量</translation>
    </message>
    <message>
        <source>joins its inputs in the order {0}</source>
        <translation>按 {0} 的顺序拼接输入</translation>
    </message>
    <message>
        <source>joins more than {0} tensors</source>
        <translation>拼接的张量超过 {0} 个</translation>
    </message>
    <message>
        <source>keeping parts wider is forbidden</source>
        <translation>已禁止保留更高精度</translation>
    </message>
    <message>
        <source>lacks the reference&apos;s {0}</source>
        <translation>缺少参考模型的 {0}</translation>
    </message>
    <message>
        <source>larger</source>
        <translation>更大</translation>
    </message>
    <message>
        <source>leaves the padding out of its divisor, where the reference counts it</source>
        <translation>不把填充计入除数，而参考模型计入</translation>
    </message>
    <message>
        <source>logarithmic values follow the peak that the mapper measures</source>
        <translation>对数量化的范围取决于 mapper 测得的峰值</translation>
    </message>
    <message>
        <source>more layers, with {0:.1%} of the MACs</source>
        <translation>更多的层，占 MAC 的 {0:.1%}</translation>
    </message>
    <message>
        <source>neither model has a quantized tensor, yet the SQNR is only {0:.1f} dB, so they differ</source>
        <translation>两个模型都没有量化的张量，但 SQNR 只有 {0:.1f} dB，说明它们本身不同</translation>
    </message>
    <message>
        <source>no layer fails by itself, and this one is the noisiest, at {0:.1f} dB</source>
        <translation>没有哪一层单独出错，而这一层噪声最大，为 {0:.1f} dB</translation>
    </message>
    <message>
        <source>normalizes along axis {0}, of length {1}, where the reference takes axis {2}, of length {3}</source>
        <translation>沿轴 {0}（长度 {1}）归一化，而参考模型沿轴 {2}（长度 {3}）</translation>
    </message>
    <message>
        <source>normalizes over all axes at once</source>
        <translation>同时在所有轴上归一化</translation>
    </message>
    <message>
        <source>not done for logarithmic quantization</source>
        <translation>不适用于对数量化</translation>
    </message>
    <message>
        <source>not needed for {0}</source>
        <translation>无需{0}</translation>
    </message>
    <message>
        <source>not needed: the goal is reached</source>
        <translation>无需：已达到目标</translation>
    </message>
    <message>
        <source>nothing after the last layers is left in 8 bits</source>
        <translation>最后几层之后没有 8 位的部分</translation>
    </message>
    <message>
        <source>orders the channels as CRD, as PixelShuffle does, where the reference has DCR, by position first</source>
        <translation>按 CRD（同 PixelShuffle）排列通道，而参考模型按 DCR（位置优先）</translation>
    </message>
    <message>
        <source>orders the channels as DCR, by position first, where the reference has CRD, as PixelShuffle does</source>
        <translation>按 DCR（位置优先）排列通道，而参考模型按 CRD（同 PixelShuffle）</translation>
    </message>
    <message>
        <source>outlier channels moved into the weights of {0} layers</source>
        <translation>离群通道已迁移到 {0} 层的权重中</translation>
    </message>
    <message>
        <source>pads with zeros, which win over negative values, where the reference pads with minus infinity</source>
        <translation>用零填充，零会压过负值，而参考模型用负无穷填充</translation>
    </message>
    <message>
        <source>pads {0} at the top and left and {1} at the bottom and right, where the reference pads {2} and {3}</source>
        <translation>在上方和左侧填充 {0}、下方和右侧填充 {1}，而参考模型分别填充 {2} 和 {3}</translation>
    </message>
    <message>
        <source>ranges that hold {0:g}%</source>
        <translation>覆盖 {0:g}% 的范围</translation>
    </message>
    <message>
        <source>ranges without what the next activation discards</source>
        <translation>不含下一个激活函数所丢弃部分的范围</translation>
    </message>
    <message>
        <source>reads its input {0}</source>
        <translation>{0}读取输入</translation>
    </message>
    <message>
        <source>samples {0}, where the reference samples {1}</source>
        <translation>{0}采样，而参考模型{1}采样</translation>
    </message>
    <message>
        <source>smaller</source>
        <translation>更小</translation>
    </message>
    <message>
        <source>some findings were not tried, and are notes unless their signs are grave</source>
        <translation>有些发现未经试验，除非迹象严重，否则只作为提示</translation>
    </message>
    <message>
        <source>stale-state</source>
        <translation>状态未重置</translation>
    </message>
    <message>
        <source>subtracts its operands the other way round</source>
        <translation>两个操作数相减的顺序相反</translation>
    </message>
    <message>
        <source>the board began with an old state, and these samples do not show what that costs</source>
        <translation>板端从旧状态开始运行，这些样本看不出其代价</translation>
    </message>
    <message>
        <source>the board computes a layer wrongly, and these samples do not show what that costs</source>
        <translation>板端有一层计算错误，而这些样本看不出其代价</translation>
    </message>
    <message>
        <source>the board was given another input, and these samples do not show what that costs</source>
        <translation>板端得到了另一个输入，这些样本看不出其代价</translation>
    </message>
    <message>
        <source>the package follows its .cfg, and not the mean, scale or order given beside it</source>
        <translation>模型包遵循其 .cfg，而不是另行给出的均值、缩放系数或通道顺序</translation>
    </message>
    <message>
        <source>the repair makes the result worse, so nothing was written ({0})</source>
        <translation>修复使结果更差，因此没有写入任何文件（{0}）</translation>
    </message>
    <message>
        <source>the repaired model cannot run, so nothing was written ({0})</source>
        <translation>修复后的模型无法运行，因此未写入任何文件（{0}）</translation>
    </message>
    <message>
        <source>the rest of the loss could not be located: {0}</source>
        <translation>无法定位其余的损失：{0}</translation>
    </message>
    <message>
        <source>the score of {0} stops at {1:.2f}, where the reference&apos;s is higher on {3} of them, up to {2:.2f}</source>
        <translation>{0} 的得分止于 {1:.2f}，而参考模型在其中 {3} 个上更高，最高达 {2:.2f}</translation>
    </message>
    <message>
        <source>the two models are unrelated: their weights differ (likeness {0:.2f}, where two forms of one model have 0.98 or more), so only inputs and outputs are compared</source>
        <translation>两个模型互不相关：权重不同（相似度 {0:.2f}，同源模型应不低于 0.98），因此只比对输入和输出</translation>
    </message>
    <message>
        <source>the {0} that reads &apos;{1}&apos; mixes {2} and {3}</source>
        <translation>读取“{1}”的 {0} 混用了 {2} 和 {3}</translation>
    </message>
    <message>
        <source>they all give the same result</source>
        <translation>它们给出的结果完全相同</translation>
    </message>
    <message>
        <source>weights of {0} layers</source>
        <translation>{0} 层的权重</translation>
    </message>
    <message>
        <source>were too few</source>
        <translation>数量太少</translation>
    </message>
    <message>
        <source>with the corners aligned</source>
        <translation>按对齐的角点</translation>
    </message>
    <message>
        <source>{0} If the application is right, set Ruyi&apos;s resize to {1}.</source>
        <translation>{0}如果应用程序是对的，请把 Ruyi 的缩放方式设为 {1}。</translation>
    </message>
    <message>
        <source>{0} does not take {1} inputs at opset {2}</source>
        <translation>在 opset {2} 中，{0} 不接受 {1} 个输入</translation>
    </message>
    <message>
        <source>{0} dumped tensors are not what the board computed with.</source>
        <translation>{0} 个转储的张量并不是板端计算时所用的值。</translation>
    </message>
    <message>
        <source>{0} has no attribute &apos;{1}&apos; at opset {2}</source>
        <translation>在 opset {2} 中，{0} 没有属性“{1}”</translation>
    </message>
    <message>
        <source>{0} needs the attribute &apos;{1}&apos; at opset {2}</source>
        <translation>在 opset {2} 中，{0} 需要属性“{1}”</translation>
    </message>
    <message>
        <source>{0} of its {1} channels have weights with an SQNR under {2:.0f} dB, and {3} are all zero: the largest channel is {4:.3g} times their size.{5}</source>
        <translation>其 {1} 个通道中有 {0} 个的权重 SQNR 低于 {2:.0f} dB，{3} 个全为零：最大的通道是它们的 {4:.3g} 倍。{5}</translation>
    </message>
    <message>
        <source>lacks an input or an output</source>
        <translation>缺少输入或输出</translation>
    </message>
    <message>
        <source> A runtime on a CPU may compute in float32, and then hides what a GPU or an NPU would do.</source>
        <translation>CPU 上的运行时可能用 float32 计算，从而掩盖 GPU 或 NPU 上会出现的问题。</translation>
    </message>
    <message>
        <source> A value before it, such as a small epsilon or a variance, has become zero.</source>
        <translation>它之前的某个值（如很小的 epsilon 或方差）变成了零。</translation>
    </message>
    <message>
        <source> Amid the other layers&apos; errors, only {0:.0%} is.</source>
        <translation>在其他层误差仍在的情况下，只能恢复 {0:.0%}。</translation>
    </message>
    <message>
        <source> In float32 it reaches {0:,.6g}.</source>
        <translation>在 float32 中它达到 {0:,.6g}。</translation>
    </message>
    <message>
        <source> Its own quantization leaves it {0:.1f} dB.</source>
        <translation>它自身的量化使其只剩 {0:.1f} dB。</translation>
    </message>
    <message>
        <source> Nearly every layer with weights differs, as it would with other weights.</source>
        <translation>几乎每个带权重的层都不一致，换了一套权重就会如此。</translation>
    </message>
    <message>
        <source> Of the {0} such layers, it is enough to widen {1}, with {2:.0%} of their weights.</source>
        <translation>在 {0} 个这样的层中，加宽 {1} 个即可，它们占这些层权重的 {2:.0%}。</translation>
    </message>
    <message>
        <source> One rounds the pooled size up, as ceil mode does, and the other rounds it down.</source>
        <translation>一个把池化后的尺寸向上取整（ceil 模式），另一个向下取整。</translation>
    </message>
    <message>
        <source> Or convert with 16-bit activations, as the target {0} does.</source>
        <translation>或者像目标 {0} 那样用 16 位激活值转换。</translation>
    </message>
    <message>
        <source> The loss is spread over all {0} such layers.</source>
        <translation>损失分散在全部 {0} 个这样的层中。</translation>
    </message>
    <message>
        <source> ai-edge-quantizer takes a moving average of the samples&apos; ranges, which clips as well.</source>
        <translation>ai-edge-quantizer 对各样本的范围取滑动平均，同样会造成截断。</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; is both {1} and {2}</source>
        <translation>“{0}”既是 {1} 又是 {2}</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; is now {1}, not {2}</source>
        <translation>“{0}”现在是 {1}，而不是 {2}</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; looks like state, but is the same in every sample</source>
        <translation>“{0}”像是状态，但在每个样本中都相同</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; stays in float, since rounding it to 0 would make its logarithm infinite</source>
        <translation>“{0}”保持为浮点，因为把它舍入为 0 会使其对数变为无穷大</translation>
    </message>
    <message>
        <source>&apos;{0}&apos; stays under a quarter on {1:.0f} where the reference&apos;s passes 0.8</source>
        <translation>在参考模型超过 0.8 的 {1:.0f} 个样本上，“{0}”始终低于四分之一</translation>
    </message>
    <message>
        <source>, unless the board&apos;s &apos;{0}&apos; has another mean or scale</source>
        <translation>，除非板端的“{0}”用了不同的均值或缩放系数</translation>
    </message>
    <message>
        <source>A shorter hop takes in more of it.</source>
        <translation>缩短步长可以用到更多内容。</translation>
    </message>
    <message>
        <source>All are the same: they were normalized once too often, or the buffer was never filled.</source>
        <translation>所有值都相同：它们被多归一化了一次，或缓冲区从未被填充。</translation>
    </message>
    <message>
        <source>Apply the mask in the application, or keep this layer in float.</source>
        <translation>请在应用中施加掩码，或把这一层保持为浮点。</translation>
    </message>
    <message>
        <source>Calibrate and evaluate on frames from the camera.</source>
        <translation>请用相机的图像帧进行校准和评估。</translation>
    </message>
    <message>
        <source>Cast them to int32 before converting the model.</source>
        <translation>请在转换模型前将其转为 int32。</translation>
    </message>
    <message>
        <source>Change them in the file.</source>
        <translation>请在该文件中修改。</translation>
    </message>
    <message>
        <source>Check that both come from one checkpoint, and that it was loaded before the conversion.</source>
        <translation>请检查两者是否来自同一个检查点，以及转换前是否已加载该检查点。</translation>
    </message>
    <message>
        <source>Check that both were given the same mean, scale and kind of samples.</source>
        <translation>请检查两者是否使用了相同的均值、缩放和同类样本。</translation>
    </message>
    <message>
        <source>Check that each sample reaches the model, and that it runs.</source>
        <translation>请检查每个样本是否都送入了模型，以及模型是否确实运行。</translation>
    </message>
    <message>
        <source>Check the date of your firmware&apos;s copy, or quantize the weights per tensor.</source>
        <translation>请检查固件中该库的日期，或按张量量化权重。</translation>
    </message>
    <message>
        <source>Choose another candidate there first.</source>
        <translation>请先在该配置中选择另一个待测模型。</translation>
    </message>
    <message>
        <source>Choose another name for the output.</source>
        <translation>请为输出另选一个名称。</translation>
    </message>
    <message>
        <source>Choose another name.</source>
        <translation>请换一个名称。</translation>
    </message>
    <message>
        <source>Choose another with File &gt; Signature, or --signature.</source>
        <translation>可通过“文件 &gt; 签名”或 --signature 选择其他签名。</translation>
    </message>
    <message>
        <source>Clip the large values if the model never uses them. Otherwise keep this constant in float.</source>
        <translation>如果模型从不使用这些大值，就把它们截掉；否则让这个常量保持浮点。</translation>
    </message>
    <message>
        <source>Compare its result with the float model before you rely on it.</source>
        <translation>使用前请先将其结果与浮点模型比较。</translation>
    </message>
    <message>
        <source>Convert it again with one.</source>
        <translation>请重新转换并带上签名。</translation>
    </message>
    <message>
        <source>Convert it again. For float16, onnxruntime.transformers.float16 keeps the types in step.</source>
        <translation>请重新转换。转换为 float16 时，onnxruntime.transformers.float16 能保持类型一致。</translation>
    </message>
    <message>
        <source>Convert the float model to the opset that it needs, with onnx.version_converter.</source>
        <translation>请用 onnx.version_converter 将浮点模型转换到所需的 opset。</translation>
    </message>
    <message>
        <source>Default</source>
        <translation>默认</translation>
    </message>
    <message>
        <source>Delete the link.</source>
        <translation>请删除该链接。</translation>
    </message>
    <message>
        <source>Each layer&apos;s part of the error</source>
        <translation>各层在误差中所占的比例</translation>
    </message>
    <message>
        <source>First check that the board runs this very file, and no earlier version. </source>
        <translation>请先确认板端运行的正是此文件，而不是较早的版本。</translation>
    </message>
    <message>
        <source>Fixed</source>
        <translation>已修复</translation>
    </message>
    <message>
        <source>Four bits leave an error of a tenth of the weights or more, and layers differ in how much they bear.</source>
        <translation>4 位量化的误差达到权重的十分之一或更多，而各层的承受能力不同。</translation>
    </message>
    <message>
        <source>Give Quantizer the recipe, and update the result of calibrate with the .ranges.json beside it.</source>
        <translation>把配方交给 Quantizer，并用旁边的 .ranges.json 更新 calibrate 的结果。</translation>
    </message>
    <message>
        <source>Give an array under each input&apos;s name, or name the output that feeds it.</source>
        <translation>请按每个输入的名称各提供一个数组，或指明馈入它的输出。</translation>
    </message>
    <message>
        <source>Give every axis its bounds, and reshape after.</source>
        <translation>请为每个轴给出边界，之后再 reshape。</translation>
    </message>
    <message>
        <source>Give it a bias of zeros.</source>
        <translation>请给它一个全零的偏置。</translation>
    </message>
    <message>
        <source>Give it one sample at a time.</source>
        <translation>请每次给它一个样本。</translation>
    </message>
    <message>
        <source>Give its inputs and its output one scale.</source>
        <translation>请让它的输入和输出使用同一个缩放系数。</translation>
    </message>
    <message>
        <source>Give its weights a scale for each channel or block, or keep them in float.</source>
        <translation>为它的权重按通道或按块设置缩放系数，或保持浮点。</translation>
    </message>
    <message>
        <source>Give pictures or arrays as samples, or set the sizes: choose File &gt; Input Sizes, or pass {0}.</source>
        <translation>请提供图片或数组作为样本，或设置尺寸：选择“文件 &gt; 输入尺寸”，或传入 {0}。</translation>
    </message>
    <message>
        <source>Give that input a fixed value, or give a .npz with an array for each input.</source>
        <translation>请为该输入指定固定值，或提供为每个输入各含一个数组的 .npz 文件。</translation>
    </message>
    <message>
        <source>Give the model&apos;s nodes names, and export the recipe again.</source>
        <translation>请为模型的节点命名，然后重新导出配方。</translation>
    </message>
    <message>
        <source>Give the quantized model, or dump real values, to rule that out. </source>
        <translation>请提供量化模型，或导出实数值，以排除这种可能。</translation>
    </message>
    <message>
        <source>Give the samples to check that too.</source>
        <translation>提供样本即可一并检查。</translation>
    </message>
    <message>
        <source>Have the toolchain write it again.</source>
        <translation>请让工具链重新生成它。</translation>
    </message>
    <message>
        <source>How much each value varies</source>
        <translation>各个值的变化幅度</translation>
    </message>
    <message>
        <source>If these numbers are for pixels from 0 to 1, as in torchvision, give {0}.</source>
        <translation>如果这些数值是针对 0 到 1 的像素（如 torchvision），请使用 {0}。</translation>
    </message>
    <message>
        <source>If they are real values, save them as float32.</source>
        <translation>如果它们是实际值，请保存为 float32。</translation>
    </message>
    <message>
        <source>If they do not belong together, choose other labels.</source>
        <translation>如果两者并不对应，请另选标签。</translation>
    </message>
    <message>
        <source>In float16, an epsilon under 3e-8 becomes zero, whose logarithm or reciprocal is infinite.</source>
        <translation>在 float16 中，小于 3e-8 的 epsilon 会变成零，而零的对数或倒数是无穷大。</translation>
    </message>
    <message>
        <source>It begins at &apos;{0}&apos;.</source>
        <translation>始于“{0}”。</translation>
    </message>
    <message>
        <source>It is sound, so use it as it is.</source>
        <translation>它是正常的，可直接使用。</translation>
    </message>
    <message>
        <source>It takes the reference&apos;s input &apos;{0}&apos; as input {1} and not {2}.</source>
        <translation>它把参考模型的输入“{0}”作为第 {1} 个输入，而不是第 {2} 个。</translation>
    </message>
    <message>
        <source>It then refuses the whole model. Convert it with TensorFlow 2.6, or map the float model in Ruyi.</source>
        <translation>编译器因此会拒绝整个模型。请用 TensorFlow 2.6 转换，或在 Ruyi 中映射浮点模型。</translation>
    </message>
    <message>
        <source>Its bias is {0:.3g} times the reference&apos;s, so it was quantized with another scale.</source>
        <translation>它的偏置是参考模型的 {0:.3g} 倍，说明量化时用了另一个 scale。</translation>
    </message>
    <message>
        <source>Its channels {0} have changed places, as when a list of labels is sorted.</source>
        <translation>它的通道 {0} 互换了位置，就像标签列表被重新排序时那样。</translation>
    </message>
    <message>
        <source>Its constant &apos;{0}&apos; reaches {1:.4g}, but half of it stays under {2:.4g}, which is {3:.1f} steps.</source>
        <translation>它的常量“{0}”达到 {1:.4g}，但一半的值不超过 {2:.4g}，即 {3:.1f} 个量化步长。</translation>
    </message>
    <message>
        <source>Its float16 constant &apos;{0}&apos; is clamped to 65,504 in {1:,} of its values.</source>
        <translation>它的 float16 常量“{0}”中有 {1:,} 个值被截断为 65,504。</translation>
    </message>
    <message>
        <source>Its float16 constant &apos;{0}&apos; is zero, so it no longer guards the next layer.</source>
        <translation>它的 float16 常量“{0}”为零，因此不再能保护下一层。</translation>
    </message>
    <message>
        <source>Its input reaches {0:.4g}, but half of it stays under {1:.4g}, which is {2:.1f} steps.</source>
        <translation>其输入最大达到 {0:.4g}，但有一半小于 {1:.4g}，即 {2:.1f} 个量化步长。</translation>
    </message>
    <message>
        <source>Its mask stands for minus infinity and has been quantized, which no scale can hold.</source>
        <translation>它的掩码代表负无穷，却被量化了，任何缩放系数都无法容纳。</translation>
    </message>
    <message>
        <source>Its weights have {0} bits, and match the reference&apos;s at {1:.1f} dB.</source>
        <translation>它的权重为 {0} 位，与参考模型的吻合度为 {1:.1f} dB。</translation>
    </message>
    <message>
        <source>Latest build</source>
        <translation>最新构建</translation>
    </message>
    <message>
        <source>Let the model give normalized values, and scale each back in the application.</source>
        <translation>让模型输出归一化的值，再在应用中分别还原。</translation>
    </message>
    <message>
        <source>Make the activation a layer of its own.</source>
        <translation>请将激活函数作为单独的一层。</translation>
    </message>
    <message>
        <source>Make those in the .cfg and the prototxt, and map them again to check.</source>
        <translation>请在 .cfg 和 prototxt 中做这些修改，并重新转换以检查。</translation>
    </message>
    <message>
        <source>Map or tune the float model for a TFLite or ONNX target first.</source>
        <translation>请先针对 TFLite 或 ONNX 目标映射或调优浮点模型。</translation>
    </message>
    <message>
        <source>Mapped again whenever the settings change</source>
        <translation>设置一改变就重新转换</translation>
    </message>
    <message>
        <source>Mapped for {0}</source>
        <translation>转换到 {0}</translation>
    </message>
    <message>
        <source>Normalize each feature before the model, or choose a target with 16-bit activations.</source>
        <translation>在模型之前对每个特征做归一化，或选择 16 位激活值的目标。</translation>
    </message>
    <message>
        <source>Normalize each feature in the application, before it is quantized, and not in the model.</source>
        <translation>在应用中、量化之前对每个特征做归一化，而不要放在模型里。</translation>
    </message>
    <message>
        <source>Only false boxes are lost</source>
        <translation>只丢失了误检框</translation>
    </message>
    <message>
        <source>Pad with zeros, or quantize to int8.</source>
        <translation>请用零填充，或量化为 int8。</translation>
    </message>
    <message>
        <source>Pixels above 127 are 256 too low: the bytes were read as signed, as Java&apos;s are without &amp; 0xFF.</source>
        <translation>大于 127 的像素都低了 256：字节被当作有符号数读取，如同 Java 中缺少 &amp; 0xFF。</translation>
    </message>
    <message>
        <source>Profile the model that it was compiled from.</source>
        <translation>请分析它编译前的模型。</translation>
    </message>
    <message>
        <source>Put the ReLU6 straight after a layer that it fuses with, or give it its input&apos;s scale and zero point.</source>
        <translation>请将 ReLU6 紧接在能与之融合的层之后，或让它使用其输入的缩放系数和零点。</translation>
    </message>
    <message>
        <source>Quantize convolutions statically, with a scale for each channel. </source>
        <translation>请对卷积使用静态量化，并为每个通道设置缩放系数。</translation>
    </message>
    <message>
        <source>Quantize it without one.</source>
        <translation>请在不使用它的情况下量化。</translation>
    </message>
    <message>
        <source>Quantize only its weights, or move the outliers into them with SmoothQuant. </source>
        <translation>请只量化其权重，或用 SmoothQuant 把离群值移入权重。</translation>
    </message>
    <message>
        <source>Quantize the weights by channel.</source>
        <translation>请按通道量化权重。</translation>
    </message>
    <message>
        <source>Quantize the weights symmetrically.</source>
        <translation>请对称量化权重。</translation>
    </message>
    <message>
        <source>Quantize with per_channel, and without reduce_range where the processor has VNNI. </source>
        <translation>请用 per_channel 量化；处理器支持 VNNI 时不要使用 reduce_range。</translation>
    </message>
    <message>
        <source>RKNN has fused or renamed them. Check their neighbours in its accuracy analysis.</source>
        <translation>RKNN 已将它们融合或改名。请在其精度分析中检查相邻的层。</translation>
    </message>
    <message>
        <source>Reverse them one at a time.</source>
        <translation>请逐个反转。</translation>
    </message>
    <message>
        <source>Run 100 or more samples through the prepared model before you convert it.</source>
        <translation>转换之前，先让准备好的模型运行 100 个以上的样本。</translation>
    </message>
    <message>
        <source>Ruyi guessed that the model takes {0}, but {1}</source>
        <translation>Ruyi 猜测模型的输入是{0}，但{1}</translation>
    </message>
    <message>
        <source>Ruyi&apos;s ranges are {0:.3g} times as wide as those in it, so they are left out</source>
        <translation>Ruyi 的范围是其中范围的 {0:.3g} 倍，因此未写入</translation>
    </message>
    <message>
        <source>Ruyi&apos;s recipes for {0} have never been run in that tool</source>
        <translation>Ruyi 为 {0} 生成的配方从未在该工具中运行过</translation>
    </message>
    <message>
        <source>Save a .npy of their own type, or a WAV file if they are sound.</source>
        <translation>请按其本来的类型保存为 .npy；如果是声音，请保存为 WAV 文件。</translation>
    </message>
    <message>
        <source>Save each as a file.</source>
        <translation>请将每张图片另存为单独的文件。</translation>
    </message>
    <message>
        <source>Say whether the samples are a sequence in time.</source>
        <translation>请说明这些样本是否构成时间序列。</translation>
    </message>
    <message>
        <source>Set that input&apos;s shape.</source>
        <translation>请设置该输入的形状。</translation>
    </message>
    <message>
        <source>Store the bias as int64.</source>
        <translation>请把偏置存为 int64。</translation>
    </message>
    <message>
        <source>TFLite Micro from before May 2024 gives wrong results, and no error, for a FULLY_CONNECTED with a scale for each channel (layer &apos;{0}&apos;{1})</source>
        <translation>2024 年 5 月之前的 TFLite Micro 对逐通道量化的 FULLY_CONNECTED 会给出错误结果且不报错（层“{0}”{1}）</translation>
    </message>
    <message>
        <source>TFLite Micro only clamps the input&apos;s codes, and the next layer misreads them. LiteRT rescales them.</source>
        <translation>TFLite Micro 只对输入的量化值作截断，下一层因而读错。LiteRT 则会重新缩放。</translation>
    </message>
    <message>
        <source>The board begins each step with zeros, so it forgets all that came before.</source>
        <translation>板端每一步都从零状态开始，因此忘掉了之前的一切。</translation>
    </message>
    <message>
        <source>The camera&apos;s format holds less than the picture did. That is no mistake.</source>
        <translation>相机的格式保存的信息比原图少。这不是错误。</translation>
    </message>
    <message>
        <source>The constant&apos;s values</source>
        <translation>常量的值</translation>
    </message>
    <message>
        <source>The largest channel sets the weights&apos; scale, and the small ones get a few levels or none.</source>
        <translation>最大的通道决定了权重的缩放系数，小通道只分到很少几级，甚至一级也没有。</translation>
    </message>
    <message>
        <source>The loss against</source>
        <translation>损失的参照</translation>
    </message>
    <message>
        <source>The mask {0:.4g} in an output has set the range, so a step is {1:.3g}.</source>
        <translation>输出中的掩码 {0:.4g} 决定了范围，因此一个步长为 {1:.3g}。</translation>
    </message>
    <message>
        <source>The range cuts off the tail of the values. A percentile does that, and so do calibration samples that are too few or too quiet.</source>
        <translation>该范围截掉了数值的尾部。百分位法会这样，校准样本太少或幅度太小也会这样。</translation>
    </message>
    <message>
        <source>The scale is exactly 1, which onnxruntime writes where calibration saw only zeros.</source>
        <translation>缩放系数恰好为 1；校准时只见到零，onnxruntime 就会写入这个值。</translation>
    </message>
    <message>
        <source>The tensor has one scale, which the quantity with the largest numbers sets.</source>
        <translation>该张量只有一个缩放系数，由数值最大的那个量决定。</translation>
    </message>
    <message>
        <source>The tool calibrates those. No recipe carries changed weights, so expect less than tuning gave.</source>
        <translation>这些张量由该工具自行校准。配方不包含修改后的权重，效果会低于调优结果。</translation>
    </message>
    <message>
        <source>Their channels have almost no weights. Ruyi&apos;s own model widens those scales; a recipe cannot.</source>
        <translation>这些通道的权重几乎为零。Ruyi 自己的模型会放大其缩放系数，配方则做不到。</translation>
    </message>
    <message>
        <source>Their names do not tell which feeds which, so name them.</source>
        <translation>从名称看不出谁馈入谁，请予以指明。</translation>
    </message>
    <message>
        <source>These are the numbers of an observer that has seen no data: the model was never calibrated.</source>
        <translation>这是没有见过任何数据的观察器的默认值：模型从未校准。</translation>
    </message>
    <message>
        <source>They count as having no label. Keep one line for each image, with its folder if names repeat.</source>
        <translation>它们按没有标签处理。请为每张图像只保留一行；若文件名重复，请写上所在文件夹。</translation>
    </message>
    <message>
        <source>This RELU6 has another scale or zero point than its input, which TFLite Micro ignores.</source>
        <translation>此 RELU6 的缩放系数或零点与其输入不同，而 TFLite Micro 会忽略这一点。</translation>
    </message>
    <message>
        <source>To leave them out, give a list of files.</source>
        <translation>若要排除它们，请给出文件列表。</translation>
    </message>
    <message>
        <source>Tune again.</source>
        <translation>请重新调优。</translation>
    </message>
    <message>
        <source>Tune or fix it first.</source>
        <translation>请先调优或修复该模型。</translation>
    </message>
    <message>
        <source>Tuned</source>
        <translation>已调优</translation>
    </message>
    <message>
        <source>Use an epsilon of 1e-4 or more, or keep this constant in float32.</source>
        <translation>请使用 1e-4 或更大的 epsilon，或把这个常量保持为 float32。</translation>
    </message>
    <message>
        <source>Wait for the inference to end, and invalidate the cache, before you read the output. </source>
        <translation>读取输出之前，请等待推理结束并使缓存失效。</translation>
    </message>
    <message>
        <source>What-if</source>
        <translation>试验</translation>
    </message>
    <message>
        <source>With 8 bits for these weights</source>
        <translation>这些权重改为 8 位后</translation>
    </message>
    <message>
        <source>With a finite mask</source>
        <translation>改用有限的掩码后</translation>
    </message>
    <message>
        <source>With the inputs in that order</source>
        <translation>按该顺序给出输入后</translation>
    </message>
    <message>
        <source>With the masking and the softmax in float</source>
        <translation>掩码和 softmax 保持浮点后</translation>
    </message>
    <message>
        <source>With the reference&apos;s layers in the place of these {0}</source>
        <translation>用参考模型的层替换这 {0} 层后</translation>
    </message>
    <message>
        <source>Write the paths of 20 to 50 typical images into it, or export again with calibration images.</source>
        <translation>请在其中写入 20 到 50 张典型图片的路径，或带上校准图片重新导出。</translation>
    </message>
    <message>
        <source>a .cfg has one scale for all channels, so a first Scale layer does the rest</source>
        <translation>.cfg 对所有通道只有一个缩放系数，其余部分由开头的 Scale 层完成</translation>
    </message>
    <message>
        <source>a compiled Edge TPU op does not state its MACs and parameters</source>
        <translation>编译后的 Edge TPU 算子不记录其 MAC 数和参数个数</translation>
    </message>
    <message>
        <source>a frame that was rightly decoded from RGB565, which keeps 5 or 6 bits of each colour</source>
        <translation>从 RGB565 正确解码的帧，每种颜色保留 5 或 6 位</translation>
    </message>
    <message>
        <source>a frame that was rightly decoded from YUV 4:2:0, which has one colour for four pixels</source>
        <translation>从 YUV 4:2:0 正确解码的帧，四个像素共用一个颜色</translation>
    </message>
    <message>
        <source>a later run on the board gave other values for the same input</source>
        <translation>板端后来的一次运行对同一输入给出了不同的值</translation>
    </message>
    <message>
        <source>a layer&apos;s int8 weights have a zero point, which TFLite Micro ignores and LiteRT ignores or refuses</source>
        <translation>某层的 int8 权重带有零点，TFLite Micro 会忽略它，LiteRT 会忽略或拒绝</translation>
    </message>
    <message>
        <source>ai-edge-quantizer calibrates only a model that has a signature, and this one has none</source>
        <translation>ai-edge-quantizer 只能校准带签名的模型，而此模型没有签名</translation>
    </message>
    <message>
        <source>ai-edge-quantizer will clip biases of {0} layers, &apos;{1}&apos; the first</source>
        <translation>ai-edge-quantizer 将截断 {0} 个层（第一个是“{1}”）的偏置</translation>
    </message>
    <message>
        <source>an int16 concatenation joins tensors of other scales, and the runtimes copy them without rescaling</source>
        <translation>某个 int16 拼接层连接了缩放系数不同的张量，而运行时直接复制、不重新缩放</translation>
    </message>
    <message>
        <source>an int16 depthwise layer has an int32 bias, which TFLite Micro misreads and LiteRT refuses</source>
        <translation>某个 int16 深度卷积层带有 int32 偏置，TFLite Micro 会误读，LiteRT 会拒绝</translation>
    </message>
    <message>
        <source>and {0:,} are NaN or infinite</source>
        <translation>其中 {0:,} 个为 NaN 或无穷大</translation>
    </message>
    <message>
        <source>another run starts alike and then gives other values</source>
        <translation>另一次运行开头相同，随后给出不同的值</translation>
    </message>
    <message>
        <source>are left out of the scores</source>
        <translation>不计入得分</translation>
    </message>
    <message>
        <source>as integers, with fitted scales</source>
        <translation>作为整数并拟合缩放系数</translation>
    </message>
    <message>
        <source>as the stored integers less their zero points</source>
        <translation>作为已减去零点的量化值</translation>
    </message>
    <message>
        <source>as the stored integers, though its files hold floats</source>
        <translation>作为存储的整数（尽管文件中是浮点数）</translation>
    </message>
    <message>
        <source>averages over {0} channels, which is no multiple of {1}</source>
        <translation>对 {0} 个通道求平均，而这不是 {1} 的倍数</translation>
    </message>
    <message>
        <source>biases of {0} layers</source>
        <translation>{0} 层的偏置</translation>
    </message>
    <message>
        <source>black</source>
        <translation>黑色</translation>
    </message>
    <message>
        <source>blue</source>
        <translation>蓝色</translation>
    </message>
    <message>
        <source>bottom</source>
        <translation>下</translation>
    </message>
    <message>
        <source>by a guess, {0}</source>
        <translation>按猜测，{0}</translation>
    </message>
    <message>
        <source>channel {0} of the output &apos;{1}&apos;</source>
        <translation>输出“{1}”的通道 {0}</translation>
    </message>
    <message>
        <source>class {0}</source>
        <translation>类别 {0}</translation>
    </message>
    <message>
        <source>comes from a layer that keeps state, and has too few steps to tell that from a wrong kernel</source>
        <translation>来自保留状态的层，而时间步太少，无法与内核错误区分</translation>
    </message>
    <message>
        <source>computes {0} where the model has {1}</source>
        <translation>计算的是 {0}，而模型中是 {1}</translation>
    </message>
    <message>
        <source>corner-aligned bilinear</source>
        <translation>角点对齐的双线性</translation>
    </message>
    <message>
        <source>damaged lines are left out: {0}</source>
        <translation>已略过损坏的行：{0}</translation>
    </message>
    <message>
        <source>does not clamp the RELU6 of {0} at 6</source>
        <translation>没有把 {0} 的 RELU6 限制在 6</translation>
    </message>
    <message>
        <source>each channel is off by a constant, as with a wrong bias</source>
        <translation>每个通道都差一个常数，像是偏置有误</translation>
    </message>
    <message>
        <source>each channel is off by a factor, as with wrong scales</source>
        <translation>每个通道都差一个倍数，像是缩放系数有误</translation>
    </message>
    <message>
        <source>esp-ppq takes no ranges, and the recipe gives 16 bits in place of float</source>
        <translation>esp-ppq 不接受范围，配方以 16 位代替浮点</translation>
    </message>
    <message>
        <source>every value is off by {0:+.4g}</source>
        <translation>每个值都偏差 {0:+.4g}</translation>
    </message>
    <message>
        <source>every value is {0:.4g} times what it should be</source>
        <translation>每个值都是应有值的 {0:.4g} 倍</translation>
    </message>
    <message>
        <source>every value is {0:.4g}, as if the layer had not run</source>
        <translation>每个值都是 {0:.4g}，好像该层没有运行</translation>
    </message>
    <message>
        <source>files that are larger than their tensors are read as padded ({0})</source>
        <translation>比其张量大的文件按含填充读取（{0} 个）</translation>
    </message>
    <message>
        <source>files were replaced ({0}); their copies are in {1}</source>
        <translation>已替换文件（{0} 个）；其副本位于 {1}</translation>
    </message>
    <message>
        <source>full-range YUV that was converted as if it ran from 16 to 235</source>
        <translation>被当作 16 到 235 范围转换的全范围 YUV</translation>
    </message>
    <message>
        <source>gives each channel a gain of its own, from {0:.3g} to {1:.3g}{2}</source>
        <translation>给每个通道各自的增益，从 {0:.3g} 到 {1:.3g}{2}</translation>
    </message>
    <message>
        <source>green</source>
        <translation>绿色</translation>
    </message>
    <message>
        <source>grey {0:.0f}</source>
        <translation>灰色 {0:.0f}</translation>
    </message>
    <message>
        <source>has a step of {0:.4g}, where its values run from {1:.4g} to {2:.4g}</source>
        <translation>的步长为 {0:.4g}，而其数值在 {1:.4g} 到 {2:.4g} 之间</translation>
    </message>
    <message>
        <source>has a {0} pad value for its {1} input</source>
        <translation>的输入为 {1}，填充值却是 {0}</translation>
    </message>
    <message>
        <source>has an int32 bias, which TFLite Micro misreads in int16</source>
        <translation>带有 int32 偏置，TFLite Micro 在 int16 下会误读</translation>
    </message>
    <message>
        <source>has an omitted bias, on which TFLite Micro crashes</source>
        <translation>省略了偏置，TFLite Micro 会因此崩溃</translation>
    </message>
    <message>
        <source>has an output scale that is too small beside its inputs&apos;</source>
        <translation>的输出 scale 相对于输入过小</translation>
    </message>
    <message>
        <source>has an {0} tensor without a scale</source>
        <translation>有一个没有 scale 的 {0} 张量</translation>
    </message>
    <message>
        <source>has int64 indices or sizes, and TFLite Micro reads int32</source>
        <translation>的索引或尺寸为 int64，而 TFLite Micro 按 int32 读取</translation>
    </message>
    <message>
        <source>has the bytes of each value in the other order</source>
        <translation>每个值的字节顺序相反</translation>
    </message>
    <message>
        <source>has the scale {0:.3g}, so all its values span {1:.3g}</source>
        <translation>的缩放系数为 {0:.3g}，全部量化值的跨度为 {1:.3g}</translation>
    </message>
    <message>
        <source>has version {0}, and the compiler reads up to {1}</source>
        <translation>的版本为 {0}，而编译器最高只能读取 {1}</translation>
    </message>
    <message>
        <source>holds integers that were never dequantized (scale {0:.4g}, zero point {1:.0f})</source>
        <translation>含有从未反量化的整数（缩放系数 {0:.4g}，零点 {1:.0f}）</translation>
    </message>
    <message>
        <source>holds its stored values less the zero point, without the scale {0:.6g}</source>
        <translation>含有减去零点的存储值，但没有乘以缩放系数 {0:.6g}</translation>
    </message>
    <message>
        <source>holds its stored {0} values as if they were real ones, without the {1}</source>
        <translation>把存储的 {0} 值当作了实数值，没有使用{1}</translation>
    </message>
    <message>
        <source>if these are logits, their decisions stay, so choose the task {0}, or else signal</source>
        <translation>如果这些是 logits，它们的判定没有变，因此请选择任务 {0}，否则选择 signal</translation>
    </message>
    <message>
        <source>ignores the dilation of {0}</source>
        <translation>忽略了 {0} 的空洞率</translation>
    </message>
    <message>
        <source>ignores the zero point {0} of the input of {1}</source>
        <translation>忽略了 {1} 的输入的零点 {0}</translation>
    </message>
    <message>
        <source>in blocks of {0} channels (NC1HWC2)</source>
        <translation>每 {0} 个通道一块（NC1HWC2）</translation>
    </message>
    <message>
        <source>in pixels of {0} values, of which the first is alpha</source>
        <translation>每像素 {0} 个值，第一个是 alpha</translation>
    </message>
    <message>
        <source>in the buffer</source>
        <translation>缓冲区中</translation>
    </message>
    <message>
        <source>in the tensor</source>
        <translation>张量中</translation>
    </message>
    <message>
        <source>indexes more than {0} axes</source>
        <translation>索引了超过 {0} 个轴</translation>
    </message>
    <message>
        <source>is clipped to {0:.4g} to {1:.4g}, where its values run from {2:.4g} to {3:.4g}</source>
        <translation>被截断到 {0:.4g} 至 {1:.4g}，而其数值在 {2:.4g} 到 {3:.4g} 之间</translation>
    </message>
    <message>
        <source>is newer than the compiler</source>
        <translation>比编译器更新</translation>
    </message>
    <message>
        <source>is off by {0:+.4g} throughout</source>
        <translation>整体偏移了 {0:+.4g}</translation>
    </message>
    <message>
        <source>is off by {0:+} steps</source>
        <translation>偏差 {0:+} 个步长</translation>
    </message>
    <message>
        <source>is what run {0} on this sample gives when the state is never reset</source>
        <translation>正是从不重置状态时在此样本上第 {0} 次运行的结果</translation>
    </message>
    <message>
        <source>is wrong from the first time step on, and the mean error fades from {0:.3g} to {1:.3g} over its {2} steps</source>
        <translation>从第一个时间步起就有错，平均误差在 {2} 步中从 {0:.3g} 衰减到 {1:.3g}</translation>
    </message>
    <message>
        <source>it accounts for {0:.0%} of the loss</source>
        <translation>它造成了 {0:.0%} 的损失</translation>
    </message>
    <message>
        <source>it fits none of the sizes that were guessed for input &apos;{0}&apos;</source>
        <translation>为输入“{0}”猜测的尺寸都不适用</translation>
    </message>
    <message>
        <source>it fits the model only when it is read {0}</source>
        <translation>它只有按以下方式读取才与模型相符：{0}</translation>
    </message>
    <message>
        <source>it gives more than one class to {0} of its images, such as {1}</source>
        <translation>它给其中 {0} 张图像（例如 {1}）标了不止一个类别</translation>
    </message>
    <message>
        <source>it has no array in common with the samples beside it, so it is left out</source>
        <translation>它与旁边的样本没有相同的数组，因此被略过</translation>
    </message>
    <message>
        <source>it has no tensor for {0} of the layers to widen, &apos;{1}&apos; the first</source>
        <translation>有 {0} 个需加宽的层（第一个是“{1}”）在其中没有对应张量</translation>
    </message>
    <message>
        <source>it has the signatures {0}, and this is &apos;{1}&apos;</source>
        <translation>它有签名 {0}，当前是“{1}”</translation>
    </message>
    <message>
        <source>it has {0} folders for {1} samples, so only the {2} that match are used</source>
        <translation>它有 {0} 个文件夹，而样本有 {1} 个，因此只使用能对应上的 {2} 个</translation>
    </message>
    <message>
        <source>it holds another state than the sample&apos;s, so it may not have been reset</source>
        <translation>它的状态与样本的不同，可能没有重置</translation>
    </message>
    <message>
        <source>it holds {0} pictures, and only the first is read</source>
        <translation>其中含有 {0} 张图片，只读取第一张</translation>
    </message>
    <message>
        <source>it holds {0} runs, and this one is used</source>
        <translation>其中有 {0} 次运行，使用的是这一次</translation>
    </message>
    <message>
        <source>it is shorter than its header says, so it may be cut off</source>
        <translation>它比文件头声明的更短，可能已被截断</translation>
    </message>
    <message>
        <source>it is sound but for angles that wrap round or quaternions of the other sign, if that is what they are</source>
        <translation>若这些值是角度或四元数，则除了角度回绕或四元数符号相反之外，结果是正常的</translation>
    </message>
    <message>
        <source>it is stored {0}</source>
        <translation>它的存储方式是{0}</translation>
    </message>
    <message>
        <source>it saturates at {0:.4g}, where it should reach {1:.4g}</source>
        <translation>它在 {0:.4g} 处饱和，而本应达到 {1:.4g}</translation>
    </message>
    <message>
        <source>it was dumped after its memory had been reused</source>
        <translation>它是在内存被重用之后转储的</translation>
    </message>
    <message>
        <source>its bytes are read as float32, which they do not look like</source>
        <translation>其字节按 float32 读取，但看起来并不像</translation>
    </message>
    <message>
        <source>its checksum differs on the same input; to see how, build with -DRUYI_PROBE_DUMP={0}</source>
        <translation>输入相同而校验和不同；要查看差异，请用 -DRUYI_PROBE_DUMP={0} 编译</translation>
    </message>
    <message>
        <source>its checksum differs, and some lines of its values are lost; capture it again</source>
        <translation>其校验和不同，且其数值有部分行丢失；请重新采集</translation>
    </message>
    <message>
        <source>its checksum differs, but the board has another model file, so flash this one first</source>
        <translation>其校验和不同，但板端的模型文件不是这一个，请先烧录这一个</translation>
    </message>
    <message>
        <source>its checksum differs, unless the fault is in &apos;{0}&apos;, whose line is lost; capture it again</source>
        <translation>其校验和不同，但故障也可能在日志行已丢失的“{0}”；请重新采集</translation>
    </message>
    <message>
        <source>its files are read with their channels first</source>
        <translation>其文件按通道在前的排布读取</translation>
    </message>
    <message>
        <source>its files are read with their channels last</source>
        <translation>其文件按通道在后的排布读取</translation>
    </message>
    <message>
        <source>its folders are paired with the samples by the inputs that they hold</source>
        <translation>它的各个文件夹按其中保存的输入与样本配对</translation>
    </message>
    <message>
        <source>its kernel returned an error on the board</source>
        <translation>其算子在板端返回了错误</translation>
    </message>
    <message>
        <source>its last {0:.1f} s fill no frame, and are left out</source>
        <translation>它最后的 {0:.1f} 秒不足一帧，未被使用</translation>
    </message>
    <message>
        <source>its most sensitive layers ({0}, with {1:.1%} of the MACs)</source>
        <translation>最敏感的层（{0} 个，占 MAC 的 {1:.1%}）</translation>
    </message>
    <message>
        <source>its open sizes are now fixed, since it works out shapes as it runs</source>
        <translation>它在运行时推算形状，因此其可变尺寸现已固定</translation>
    </message>
    <message>
        <source>its own sample</source>
        <translation>它自己的样本</translation>
    </message>
    <message>
        <source>its ranges cannot be read, so Ruyi goes by the dumped values alone</source>
        <translation>无法读取其中的范围，所以 Ruyi 只依据转储的数值</translation>
    </message>
    <message>
        <source>its {0} are shifted by {1:+}</source>
        <translation>它的{0}偏移了 {1:+}</translation>
    </message>
    <message>
        <source>its {0} values are taken as the stored codes of &apos;{1}&apos;</source>
        <translation>其 {0} 数值被当作“{1}”的量化值</translation>
    </message>
    <message>
        <source>layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>layer &apos;{0}&apos; has a quant_spec, whose arithmetic Ruyi does not have</source>
        <translation>层“{0}”带有 quant_spec，Ruyi 未实现其运算</translation>
    </message>
    <message>
        <source>layer &apos;{0}&apos; is a {1}, which Ruyi cannot write in ONNX</source>
        <translation>层“{0}”是 {1}，Ruyi 无法将其写为 ONNX</translation>
    </message>
    <message>
        <source>layer &apos;{0}&apos; {1}</source>
        <translation>层“{0}”{1}</translation>
    </message>
    <message>
        <source>layer ids</source>
        <translation>层编号</translation>
    </message>
    <message>
        <source>layer norm</source>
        <translation>层归一化</translation>
    </message>
    <message>
        <source>layout</source>
        <translation>数据排布</translation>
    </message>
    <message>
        <source>leaves out the activation that is fused into {0}</source>
        <translation>遗漏了融合在 {0} 中的激活函数</translation>
    </message>
    <message>
        <source>leaves out the bias of {0}</source>
        <translation>遗漏了 {0} 的偏置</translation>
    </message>
    <message>
        <source>left</source>
        <translation>左</translation>
    </message>
    <message>
        <source>left out</source>
        <translation>漏加了</translation>
    </message>
    <message>
        <source>lets values wrap round to the other end, where it must clamp</source>
        <translation>在本应截断时让数值回绕到了另一端</translation>
    </message>
    <message>
        <source>letterbox at the top left</source>
        <translation>靠左上角的 letterbox</translation>
    </message>
    <message>
        <source>limited-range YUV (16 to 235) that was converted as if it were full range</source>
        <translation>被当作全范围转换的有限范围 YUV（16 到 235）</translation>
    </message>
    <message>
        <source>line {0} of {1}</source>
        <translation>{1} 第 {0} 行</translation>
    </message>
    <message>
        <source>linear light, without sRGB&apos;s gamma</source>
        <translation>没有 sRGB 伽马的线性光</translation>
    </message>
    <message>
        <source>low-bit-weights</source>
        <translation>低位权重</translation>
    </message>
    <message>
        <source>map</source>
        <translation>转换</translation>
    </message>
    <message>
        <source>mapper dumps</source>
        <translation>mapper Dump</translation>
    </message>
    <message>
        <source>may be too small</source>
        <translation>可能太小</translation>
    </message>
    <message>
        <source>mean</source>
        <translation>均值</translation>
    </message>
    <message>
        <source>minus the channel means</source>
        <translation>减通道均值</translation>
    </message>
    <message>
        <source>minus the channel means, times data_scale</source>
        <translation>减通道均值，再乘 data_scale</translation>
    </message>
    <message>
        <source>minus the mean image</source>
        <translation>减均值图像</translation>
    </message>
    <message>
        <source>minus the mean image, times data_scale</source>
        <translation>减均值图像，再乘 data_scale</translation>
    </message>
    <message>
        <source>mirrored</source>
        <translation>左右镜像</translation>
    </message>
    <message>
        <source>most models from PyTorch take {0}</source>
        <translation>来自 PyTorch 的模型大多输入{0}</translation>
    </message>
    <message>
        <source>moved by {0:+,} values</source>
        <translation>移动了 {0:+,} 个值</translation>
    </message>
    <message>
        <source>multiplied in float32, ties to even</source>
        <translation>以 float32 相乘，恰为一半时取偶数</translation>
    </message>
    <message>
        <source>multiplied in float64, ties away from zero</source>
        <translation>以 float64 相乘，恰为一半时远离零</translation>
    </message>
    <message>
        <source>multiplier</source>
        <translation>乘数</translation>
    </message>
    <message>
        <source>name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>nearest-neighbour</source>
        <translation>最近邻</translation>
    </message>
    <message>
        <source>needs a table with a zero point of 0</source>
        <translation>需要零点为 0 的查找表</translation>
    </message>
    <message>
        <source>needs an output with one scale</source>
        <translation>需要只有一个 scale 的输出</translation>
    </message>
    <message>
        <source>needs an output with {0}</source>
        <translation>要求输出为：{0}</translation>
    </message>
    <message>
        <source>needs inputs with scales between 0 and 1</source>
        <translation>需要输入的 scale 在 0 和 1 之间</translation>
    </message>
    <message>
        <source>needs its output to have its input&apos;s scale and zero point</source>
        <translation>需要输出与输入的 scale 和零点相同</translation>
    </message>
    <message>
        <source>needs its pad value to have its output&apos;s scale and zero point</source>
        <translation>需要填充值与输出的 scale 和零点相同</translation>
    </message>
    <message>
        <source>needs zero points of 0 in int16</source>
        <translation>在 int16 下需要零点为 0</translation>
    </message>
    <message>
        <source>needs {0}, which TFLite&apos;s {1} does not have</source>
        <translation>需要 {0}，而 TFLite 的 {1} 不支持</translation>
    </message>
    <message>
        <source>network</source>
        <translation>网络</translation>
    </message>
    <message>
        <source>no activation between two layers lets a gain through</source>
        <translation>相邻层之间没有允许传递缩放的激活函数</translation>
    </message>
    <message>
        <source>no counterpart</source>
        <translation>没有对应项</translation>
    </message>
    <message>
        <source>no experiment can be made on this pair: {0}</source>
        <translation>无法对这对模型做实验：{0}</translation>
    </message>
    <message>
        <source>no input gate</source>
        <translation>无输入门结构</translation>
    </message>
    <message>
        <source>no layer is left that the share allows</source>
        <translation>占比上限内已没有可选的层</translation>
    </message>
    <message>
        <source>no value in the {0}</source>
        <translation>{0}模型中没有值</translation>
    </message>
    <message>
        <source>none</source>
        <translation>无</translation>
    </message>
    <message>
        <source>not packed</source>
        <translation>不压缩</translation>
    </message>
    <message>
        <source>not possible: {0}</source>
        <translation>无法进行：{0}</translation>
    </message>
    <message>
        <source>not-dequantized</source>
        <translation>未反量化</translation>
    </message>
    <message>
        <source>nothing says which tensors are the outputs</source>
        <translation>无法得知哪些张量是输出</translation>
    </message>
    <message>
        <source>of channel {0}</source>
        <translation>通道 {0} 的偏置</translation>
    </message>
    <message>
        <source>of {0} products (input {1}) * (weight {2})</source>
        <translation>{0} 个乘积之和：(输入 {1}) * (权重 {2})</translation>
    </message>
    <message>
        <source>of {0} products input * weight</source>
        <translation>{0} 个乘积之和：输入 * 权重</translation>
    </message>
    <message>
        <source>off by up to {0:.3g}, {1:.1f} dB</source>
        <translation>最大偏差 {0:.3g}，{1:.1f} dB</translation>
    </message>
    <message>
        <source>on the {0} faintest the error is over half of the signal</source>
        <translation>在最弱的 {0} 个样本上，误差超过信号的一半</translation>
    </message>
    <message>
        <source>on {0} of them it gives under a half to an answer of which the reference is sure</source>
        <translation>其中 {0} 个上，参考模型确信的答案只得到不足一半的概率</translation>
    </message>
    <message>
        <source>one channel in every {0} is wrong, from channel {1} on</source>
        <translation>从通道 {1} 起，每 {0} 个通道中有一个错误</translation>
    </message>
    <message>
        <source>one grey plane</source>
        <translation>单个灰度平面</translation>
    </message>
    <message>
        <source>one model stands in for the other&apos;s compiled op, so only a device&apos;s dumps can tell</source>
        <translation>一个模型顶替了另一个模型的已编译算子，因此只有设备的转储才能说明问题</translation>
    </message>
    <message>
        <source>one side has no value for the output &apos;{0}&apos;</source>
        <translation>有一方缺少输出“{0}”的值</translation>
    </message>
    <message>
        <source>one value in every {0}, as of interleaved channels</source>
        <translation>每 {0} 个值中的一个，如同交错的通道</translation>
    </message>
    <message>
        <source>only LiteRT can run the result: {0}</source>
        <translation>只有 LiteRT 能运行转换结果：{0}</translation>
    </message>
    <message>
        <source>only channel {0} of {1} is wrong</source>
        <translation>{1} 个通道中只有通道 {0} 错误</translation>
    </message>
    <message>
        <source>only channels {0} to {1} of {2} are wrong</source>
        <translation>{2} 个通道中只有通道 {0} 到 {1} 错误</translation>
    </message>
    <message>
        <source>only its outputs are shown. Asked for inner tensors, {0}</source>
        <translation>只显示其输出。请求中间张量时，{0}</translation>
    </message>
    <message>
        <source>only the border is wrong, to a depth of {0}: {1}</source>
        <translation>只有边缘错误，深度为 {0}：{1}</translation>
    </message>
    <message>
        <source>only the checks that need no data were made</source>
        <translation>只进行了不需要数据的检查</translation>
    </message>
    <message>
        <source>only the first {0:,} calls of &apos;{1}&apos; are kept</source>
        <translation>只保留了“{1}”的前 {0:,} 次调用</translation>
    </message>
    <message>
        <source>only {0:,} of the {1:,} samples could be read</source>
        <translation>{1:,} 个样本中只有 {0:,} 个可以读取</translation>
    </message>
    <message>
        <source>only {0:,} of the {1:,} samples differ from each other</source>
        <translation>{1:,} 个样本中只有 {0:,} 个互不相同</translation>
    </message>
    <message>
        <source>only {0} of its {1:.0f} frames can be decoded, so it may be cut off</source>
        <translation>{1:.0f} 帧中只有 {0} 帧能够解码，可能已被截断</translation>
    </message>
    <message>
        <source>only {0} of {1} channels are wrong, beginning with {2}</source>
        <translation>{1} 个通道中只有 {0} 个错误，最前面的是 {2}</translation>
    </message>
    <message>
        <source>only {0} runs it, so layers cannot run alone, be edited or be tested for causes. In Ruyi, {1}</source>
        <translation>只有 {0} 能运行该模型，因此无法单独运行某层、修改数值或验证原因。在 Ruyi 中，{1}</translation>
    </message>
    <message>
        <source>onnxruntime will not load the file, since {0}</source>
        <translation>onnxruntime 无法加载此文件，因为{0}</translation>
    </message>
    <message>
        <source>op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>op {0} is not supported (layer &apos;{1}&apos;{2})</source>
        <translation>不支持算子 {0}（层“{1}”{2}）</translation>
    </message>
    <message>
        <source>operator-mismatch</source>
        <translation>算子不一致</translation>
    </message>
    <message>
        <source>order {0}, mean {1}, scale {2}, resize {3} ({4})</source>
        <translation>通道顺序 {0}，均值 {1}，缩放系数 {2}，缩放方式 {3}（{4}）</translation>
    </message>
    <message>
        <source>outliers</source>
        <translation>离群值</translation>
    </message>
    <message>
        <source>output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>output-order</source>
        <translation>输出顺序</translation>
    </message>
    <message>
        <source>outputs are 20.12 fixed point, which needs no scale</source>
        <translation>输出为 20.12 定点数，不需要缩放系数</translation>
    </message>
    <message>
        <source>overwritten-dump</source>
        <translation>转储被覆盖</translation>
    </message>
    <message>
        <source>packed</source>
        <translation>压缩</translation>
    </message>
    <message>
        <source>pads the input of {0} with the integer 0, and not its zero point {1}</source>
        <translation>用整数 0 而不是零点 {1} 填充 {0} 的输入</translation>
    </message>
    <message>
        <source>part {0} of {1}</source>
        <translation>{1}的第 {0} 部分</translation>
    </message>
    <message>
        <source>peephole connections</source>
        <translation>窥孔连接</translation>
    </message>
    <message>
        <source>pictures feed only &apos;{0}&apos;, and &apos;{1}&apos; gets zeros</source>
        <translation>图片只送入“{0}”，“{1}”得到的是零</translation>
    </message>
    <message>
        <source>pixel-format</source>
        <translation>像素格式</translation>
    </message>
    <message>
        <source>pixels from -1 to 1</source>
        <translation>-1 到 1 的像素</translation>
    </message>
    <message>
        <source>pixels from 0 to 1</source>
        <translation>0 到 1 的像素</translation>
    </message>
    <message>
        <source>pixels from 0 to 255</source>
        <translation>0 到 255 的像素</translation>
    </message>
    <message>
        <source>pixels from {0:.3g} to {1:.3g}</source>
        <translation>{0:.3g} 到 {1:.3g} 的像素</translation>
    </message>
    <message>
        <source>pixels normalized as for ImageNet</source>
        <translation>按 ImageNet 方式归一化的像素</translation>
    </message>
    <message>
        <source>plain CNN</source>
        <translation>普通 CNN</translation>
    </message>
    <message>
        <source>planes of B, G and R</source>
        <translation>B、G、R 三个平面</translation>
    </message>
    <message>
        <source>planes of R, G and B</source>
        <translation>R、G、B 三个平面</translation>
    </message>
    <message>
        <source>planes of Y, U and V</source>
        <translation>Y、U、V 三个平面</translation>
    </message>
    <message>
        <source>planes of Y, V and U</source>
        <translation>Y、V、U 三个平面</translation>
    </message>
    <message>
        <source>reads</source>
        <translation>输入来源</translation>
    </message>
    <message>
        <source>red</source>
        <translation>红色</translation>
    </message>
    <message>
        <source>red first</source>
        <translation>红色在前</translation>
    </message>
    <message>
        <source>reference</source>
        <translation>参考</translation>
    </message>
    <message>
        <source>reference columns</source>
        <translation>参考列数</translation>
    </message>
    <message>
        <source>reference rows</source>
        <translation>参考行数</translation>
    </message>
    <message>
        <source>reshaped to {0} and then transposed, though the order was right already</source>
        <translation>先 reshape 为 {0} 再转置，而原来的顺序本已正确</translation>
    </message>
    <message>
        <source>resize</source>
        <translation>图像缩放</translation>
    </message>
    <message>
        <source>reverses axes that are not neighbours</source>
        <translation>反转了不相邻的轴</translation>
    </message>
    <message>
        <source>right</source>
        <translation>右</translation>
    </message>
    <message>
        <source>rounded</source>
        <translation>舍入后</translation>
    </message>
    <message>
        <source>rounded after the multiplication and again after the shift, ties away from zero</source>
        <translation>乘法后舍入一次，移位后再舍入一次，恰为一半时远离零</translation>
    </message>
    <message>
        <source>rounded after the multiplication and again after the shift, ties upward</source>
        <translation>乘法后舍入一次，移位后再舍入一次，恰为一半时向上</translation>
    </message>
    <message>
        <source>rounded once, after the shift</source>
        <translation>仅在移位后舍入一次</translation>
    </message>
    <message>
        <source>rounded {0} {1}</source>
        <translation>舍入结果 {0} {1}</translation>
    </message>
    <message>
        <source>rounding</source>
        <translation>舍入方式</translation>
    </message>
    <message>
        <source>rounding the input to 8 bits causes {0:.0%} of the error, which no layer can mend</source>
        <translation>把输入舍入到 8 位造成了 {0:.0%} 的误差，任何一层都无法弥补</translation>
    </message>
    <message>
        <source>rows</source>
        <translation>行数</translation>
    </message>
    <message>
        <source>sample-order</source>
        <translation>样本错位</translation>
    </message>
    <message>
        <source>scale {0:.6g}, zero point {1}</source>
        <translation>缩放系数 {0:.6g}，零点 {1}</translation>
    </message>
    <message>
        <source>scale {0}</source>
        <translation>scale {0}</translation>
    </message>
    <message>
        <source>scale {0} and </source>
        <translation>缩放系数 {0}、</translation>
    </message>
    <message>
        <source>scaled</source>
        <translation>缩放后</translation>
    </message>
    <message>
        <source>sent</source>
        <translation>送入值</translation>
    </message>
    <message>
        <source>sentinel-constant</source>
        <translation>哨兵常数</translation>
    </message>
    <message>
        <source>share of identical values in these layers</source>
        <translation>这些层中相同值的比例</translation>
    </message>
    <message>
        <source>shared-scale</source>
        <translation>共用缩放系数</translation>
    </message>
    <message>
        <source>simulator settings</source>
        <translation>仿真设置</translation>
    </message>
    <message>
        <source>skipped {0}: {1}</source>
        <translation>已跳过 {0}：{1}</translation>
    </message>
    <message>
        <source>state is carried from one sample to the next, by a guess: {0}</source>
        <translation>状态按猜测从一个样本传到下一个：{0}</translation>
    </message>
    <message>
        <source>state is carried from one sample to the next: {0}</source>
        <translation>状态在样本之间传递：{0}</translation>
    </message>
    <message>
        <source>stopped after {0} of {1} samples</source>
        <translation>共 {1} 个样本，处理 {0} 个后已停止</translation>
    </message>
    <message>
        <source>stored as {0} (axes {1}) where {2} is expected</source>
        <translation>按 {0} 存储（维度顺序 {1}），而期望的是 {2}</translation>
    </message>
    <message>
        <source>stored in blocks of {0} channels</source>
        <translation>按每 {0} 个通道分块存储</translation>
    </message>
    <message>
        <source>stride</source>
        <translation>行跨距</translation>
    </message>
    <message>
        <source>subtracted where it must be added</source>
        <translation>本应加上，却被减去了</translation>
    </message>
    <message>
        <source>sum</source>
        <translation>求和</translation>
    </message>
    <message>
        <source>sum + bias</source>
        <translation>和 + 偏置</translation>
    </message>
    <message>
        <source>target-kernel</source>
        <translation>板端算子</translation>
    </message>
    <message>
        <source>that looks like the range of random numbers</source>
        <translation>这看起来像随机数的范围</translation>
    </message>
    <message>
        <source>that may cost {0} of the F1 score, since only {1} are not of the commonest class</source>
        <translation>这可能使 F1 分数损失 {0}，因为只有 {1} 个不属于最常见的类别</translation>
    </message>
    <message>
        <source>the answers agree, but the logits have an SQNR of {0:.1f} dB</source>
        <translation>答案一致，但 logits 的 SQNR 为 {0:.1f} dB</translation>
    </message>
    <message>
        <source>the application sends another input, and one sample cannot tell what that costs</source>
        <translation>应用发送的是另一个输入，而单个样本无法说明其代价</translation>
    </message>
    <message>
        <source>the application sends the model a wrong input</source>
        <translation>应用发送给模型的输入是错误的</translation>
    </message>
    <message>
        <source>the batch size of &apos;{0}&apos; is dynamic, which the compiler may refuse</source>
        <translation>“{0}”的批大小是动态的，编译器可能会拒绝</translation>
    </message>
    <message>
        <source>the board is judged on the input that it dumped, so a wrong input would pass</source>
        <translation>对板端的判断依据的是它自己 Dump 的输入，因此输入有误也会通过</translation>
    </message>
    <message>
        <source>the board&apos;s boxes cannot be shown: {0}</source>
        <translation>无法显示板端的检测框：{0}</translation>
    </message>
    <message>
        <source>the board&apos;s model file is not {0}, byte for byte</source>
        <translation>板端的模型文件与 {0} 不完全相同</translation>
    </message>
    <message>
        <source>the board&apos;s output &apos;{0}&apos; is wrong on some samples</source>
        <translation>板端的输出“{0}”在部分样本上有误</translation>
    </message>
    <message>
        <source>the brightest value in the 16-bit images is {0}, and they are read as {1}-bit</source>
        <translation>16 位图像中的最大值为 {0}，按 {1} 位读取</translation>
    </message>
    <message>
        <source>the bytes differ</source>
        <translation>字节内容不同</translation>
    </message>
    <message>
        <source>the calibration samples are its &apos;{0}&apos; split</source>
        <translation>校准样本取自其“{0}”划分</translation>
    </message>
    <message>
        <source>the candidate cannot be computed in float, so its weights are not examined: {0}</source>
        <translation>候选模型无法以浮点计算，因此未检查其权重：{0}</translation>
    </message>
    <message>
        <source>the candidate ends before &apos;{0}&apos;, so the application must compute the rest</source>
        <translation>待测模型在“{0}”之前结束，其余部分须由应用程序计算</translation>
    </message>
    <message>
        <source>the candidate gives NaN, infinity or another shape on {0} of {1}</source>
        <translation>在 {1}中，候选模型有 {0} 次输出 NaN、无穷大或不同的形状</translation>
    </message>
    <message>
        <source>the candidate is all zero and the reference is not</source>
        <translation>待测模型全为零，而参考模型不是</translation>
    </message>
    <message>
        <source>the candidate lacks the output &apos;{0}&apos;</source>
        <translation>待测模型缺少输出“{0}”</translation>
    </message>
    <message>
        <source>the candidate&apos;s probabilities reach from {0:.3g} to {1:.3g}</source>
        <translation>候选模型的概率范围为 {0:.3g} 到 {1:.3g}</translation>
    </message>
    <message>
        <source>the candidate&apos;s signature gives the name &apos;{0}&apos; to another tensor</source>
        <translation>待测模型的签名把名称“{0}”给了另一个张量</translation>
    </message>
    <message>
        <source>the chip and both simulators</source>
        <translation>芯片和两种仿真</translation>
    </message>
    <message>
        <source>the class &apos;{0}&apos;</source>
        <translation>类别“{0}”</translation>
    </message>
    <message>
        <source>the class names are taken from it, and those of {0} differ</source>
        <translation>类别名取自该文件，而 {0} 中的与之不同</translation>
    </message>
    <message>
        <source>the classes of {0} are taken {1}: {2} is &apos;{3}&apos;</source>
        <translation>{0} 的类别{1}对应：{2} 即“{3}”</translation>
    </message>
    <message>
        <source>the columns are taken in this order: {0}</source>
        <translation>各列按此顺序使用：{0}</translation>
    </message>
    <message>
        <source>the comparison was stopped before its end</source>
        <translation>比对在结束前被停止</translation>
    </message>
    <message>
        <source>the configuration &apos;{0}&apos; uses this candidate</source>
        <translation>配置“{0}”正在使用这个待测模型</translation>
    </message>
    <message>
        <source>the decoder {0}</source>
        <translation>解码器 {0}</translation>
    </message>
    <message>
        <source>the default</source>
        <translation>默认值</translation>
    </message>
    <message>
        <source>the dump has too few values to tell which of the {0} samples it is of</source>
        <translation>Dump 中的数值太少，无法判断它属于 {0} 个样本中的哪一个</translation>
    </message>
    <message>
        <source>the dump is held against {0}, whose name it has</source>
        <translation>该 Dump 与同名样本 {0} 比对</translation>
    </message>
    <message>
        <source>the dump lacks the input, so the first layer is not checked</source>
        <translation>Dump 中没有输入，因此未检查第一层</translation>
    </message>
    <message>
        <source>the dump lacks the input, so the model cannot be run beside it</source>
        <translation>转储中没有输入，所以无法运行模型与之对比</translation>
    </message>
    <message>
        <source>the dump&apos;s scales were fitted, which would hide a wrong one; give the quantized model</source>
        <translation>转储的缩放系数是拟合得到的，这会掩盖错误的缩放系数；请提供量化模型</translation>
    </message>
    <message>
        <source>the dumps of different samples hold the very same values</source>
        <translation>不同样本的 Dump 数值完全相同</translation>
    </message>
    <message>
        <source>the embeddings have a cosine of {0:.3f}</source>
        <translation>嵌入向量的余弦相似度为 {0:.3f}</translation>
    </message>
    <message>
        <source>the equalization gains that it records for &apos;{0}&apos; do not fit, and are ignored</source>
        <translation>其中为“{0}”记录的均衡增益不匹配，已忽略</translation>
    </message>
    <message>
        <source>the error in &apos;{0}&apos; is {1} of how much its values differ from each other</source>
        <translation>“{0}”的误差达到其各值之间差异的 {1}</translation>
    </message>
    <message>
        <source>the error in &apos;{0}&apos; is {1} of its signal</source>
        <translation>“{0}”的误差为其信号的 {1}</translation>
    </message>
    <message>
        <source>the error in &apos;{0}&apos; is {1} of what the model changes in its input</source>
        <translation>“{0}”的误差是模型对输入所作改动的 {1}</translation>
    </message>
    <message>
        <source>the error in &apos;{0}&apos;, which holds no boxes, is {1} of its signal</source>
        <translation>不含检测框的输出“{0}”的误差是其信号的 {1}</translation>
    </message>
    <message>
        <source>the error in {0} is {1} of how much it varies between samples</source>
        <translation>{0}的误差是它在样本之间变化幅度的 {1}</translation>
    </message>
    <message>
        <source>the error of &apos;{0}&apos; cannot be carried on: {1}</source>
        <translation>“{0}”的误差无法向后传递：{1}</translation>
    </message>
    <message>
        <source>the expected one at {0:.0%} of its width and {1:.0%} of its height, from column {2:.0f} and row {3:.0f}</source>
        <translation>缩放到 {0:.0%} 宽、{1:.0%} 高，并从第 {2:.0f} 列、第 {3:.0f} 行开始的预期图片</translation>
    </message>
    <message>
        <source>the features of TFLite Micro&apos;s audio frontend</source>
        <translation>TFLite Micro 音频前端的特征</translation>
    </message>
    <message>
        <source>the files&apos; names</source>
        <translation>文件名</translation>
    </message>
    <message>
        <source>the first {0:,} of its {1:,} values are right, and the error lies in the rest</source>
        <translation>{1:,} 个值中的前 {0:,} 个正确，误差在其余部分</translation>
    </message>
    <message>
        <source>the folders in alphabetical order</source>
        <translation>文件夹的字母顺序</translation>
    </message>
    <message>
        <source>the folders&apos; names</source>
        <translation>文件夹名</translation>
    </message>
    <message>
        <source>the functional simulator</source>
        <translation>功能仿真</translation>
    </message>
    <message>
        <source>the functional simulator only</source>
        <translation>仅功能仿真</translation>
    </message>
    <message>
        <source>the graph has the branch for {0} = {1}</source>
        <translation>图中显示的是 {0} = {1} 时的分支</translation>
    </message>
    <message>
        <source>the group of small channels in {0}</source>
        <translation>{0}中数值较小的通道</translation>
    </message>
    <message>
        <source>the held-out samples chose how many layers to widen, so their figures flatter a little</source>
        <translation>加宽的层数由留出样本决定，因此其结果略偏乐观</translation>
    </message>
    <message>
        <source>the image list that the .cfg names has not been written</source>
        <translation>.cfg 所指的图片列表尚未写出</translation>
    </message>
    <message>
        <source>the input&apos;s quantized values</source>
        <translation>输入的量化值</translation>
    </message>
    <message>
        <source>the inputs are in another order: &apos;{0}&apos; is input {1} and not {2}</source>
        <translation>输入顺序不同：“{0}”是输入 {1}，而不是 {2}</translation>
    </message>
    <message>
        <source>the joining of the output&apos;s parts</source>
        <translation>输出各部分的拼接</translation>
    </message>
    <message>
        <source>the last layer</source>
        <translation>最后一层</translation>
    </message>
    <message>
        <source>the last {0} layers, from &apos;{1}&apos; on,</source>
        <translation>从“{1}”起的最后 {0} 层</translation>
    </message>
    <message>
        <source>the layers were examined on {0} of {1} samples</source>
        <translation>只在 {1} 个样本中的 {0} 个上检查了各层</translation>
    </message>
    <message>
        <source>the layers&apos; figures leave out {0}, where the reference gives NaN or infinity</source>
        <translation>各层的数值未计入 {0}，因为参考模型在其上给出 NaN 或无穷大</translation>
    </message>
    <message>
        <source>the log stops before &apos;{0}&apos;, so the layers from there on are not checked</source>
        <translation>日志在“{0}”之前中断，其后的层未检查</translation>
    </message>
    <message>
        <source>the logits agree, but the candidate ends in a {0} that the reference lacks</source>
        <translation>logits 一致，但候选模型以参考模型没有的 {0} 结尾</translation>
    </message>
    <message>
        <source>the loss was not traced down to single layers</source>
        <translation>损失未追查到单个层</translation>
    </message>
    <message>
        <source>the masks</source>
        <translation>掩码</translation>
    </message>
    <message>
        <source>the mean and the scale are not applied to it, since it is taken to hold {0}</source>
        <translation>未对其应用均值和缩放，因为其内容被视为{0}</translation>
    </message>
    <message>
        <source>the mean is under 1, but is taken from pixels of 0 to 255</source>
        <translation>均值小于 1，却是从 0 到 255 的像素中减去的</translation>
    </message>
    <message>
        <source>the model gets {0} at {1} Hz, in frames of {2}, {3} apart</source>
        <translation>模型的输入是{0}，采样率 {1} Hz，帧长 {2}，帧移 {3}</translation>
    </message>
    <message>
        <source>the model is not fully quantized to 8-bit integers: {0} of its {1} ops work on {2}, &apos;{3}&apos; the first</source>
        <translation>模型未完全量化为 8 位整数：{1} 个算子中有 {0} 个使用 {2}，第一个是“{3}”</translation>
    </message>
    <message>
        <source>the net ends before the model does, since NNIE has no {0}</source>
        <translation>网络在模型结束之前截断，因为 NNIE 不支持 {0}</translation>
    </message>
    <message>
        <source>the net takes &apos;{0}&apos; with its channels first, as {1}</source>
        <translation>网络以通道在前的 {1} 形式接收“{0}”</translation>
    </message>
    <message>
        <source>the next sample</source>
        <translation>下一个样本</translation>
    </message>
    <message>
        <source>the normalizations and the sums between layers</source>
        <translation>层间的归一化与求和</translation>
    </message>
    <message>
        <source>the offline memory plan has {0:,} more overlaps</source>
        <translation>离线内存规划中还有 {0:,} 处重叠</translation>
    </message>
    <message>
        <source>the offline memory plan writes &apos;{0}&apos; (offset {1:,}) over &apos;{2}&apos; (offset {3:,}) while that is still needed</source>
        <translation>离线内存规划让“{0}”（偏移 {1:,}）覆盖了仍在使用的“{2}”（偏移 {3:,}）</translation>
    </message>
    <message>
        <source>the output &apos;{0}&apos;</source>
        <translation>输出“{0}”</translation>
    </message>
    <message>
        <source>the output &apos;{0}&apos; is right only if its reader skips the padding</source>
        <translation>输出“{0}”只有在读取时跳过填充才正确</translation>
    </message>
    <message>
        <source>the output &apos;{0}&apos; is {1} and not {2}</source>
        <translation>输出“{0}”是 {1}，而不是 {2}</translation>
    </message>
    <message>
        <source>the output &apos;{0}&apos; is {1} without a scale</source>
        <translation>输出“{0}”是没有缩放系数的 {1}</translation>
    </message>
    <message>
        <source>the output &apos;{0}&apos; is {1}, not {2}. </source>
        <translation>输出“{0}”是 {1}，而非 {2}。</translation>
    </message>
    <message>
        <source>the output &apos;{0}&apos; {1}</source>
        <translation>输出“{0}”{1}</translation>
    </message>
    <message>
        <source>the outputs are equal</source>
        <translation>输出相同</translation>
    </message>
    <message>
        <source>the outputs are in another order: &apos;{0}&apos; is output {1} and not {2}</source>
        <translation>输出顺序不同：“{0}”是输出 {1}，而不是 {2}</translation>
    </message>
    <message>
        <source>the outputs differ</source>
        <translation>输出不同</translation>
    </message>
    <message>
        <source>the picture without its colour, as when only Y is read</source>
        <translation>失去颜色的图片，如只读取了 Y</translation>
    </message>
    <message>
        <source>the program&apos;s arguments ask for a picture, and the project&apos;s samples are none</source>
        <translation>程序的参数需要一张图片，而项目的样本不是图片</translation>
    </message>
    <message>
        <source>the recipe has the decisions of a model that is not sound: {0}</source>
        <translation>配方来自一个不合格的模型：{0}</translation>
    </message>
    <message>
        <source>the reconstruction error is off by over a quarter on {0} of them</source>
        <translation>其中 {0} 的重构误差偏离超过四分之一</translation>
    </message>
    <message>
        <source>the reference finds nothing clearly in {0}</source>
        <translation>参考模型在 {0}中没有明确的检出</translation>
    </message>
    <message>
        <source>the reference finds too little to judge by in {0}</source>
        <translation>参考模型在 {0}中的检出太少，不足以评判</translation>
    </message>
    <message>
        <source>the reference gives NaN or infinity on {0} of {1}</source>
        <translation>在 {1}中，参考模型有 {0} 次输出 NaN 或无穷大</translation>
    </message>
    <message>
        <source>the reference gives only zeros on {0}</source>
        <translation>参考模型在 {0}上的输出全为零</translation>
    </message>
    <message>
        <source>the reference gives the same answer for all {0}</source>
        <translation>参考模型对全部 {0}给出相同的答案</translation>
    </message>
    <message>
        <source>the reference is all zero and the candidate is not</source>
        <translation>参考模型全为零，而待测模型不是</translation>
    </message>
    <message>
        <source>the reference is quantized and the candidate is not, so they may be the wrong way round</source>
        <translation>参考模型是量化的而候选模型不是，两者可能给反了</translation>
    </message>
    <message>
        <source>the reference itself gives NaN or infinity</source>
        <translation>参考模型本身就输出 NaN 或无穷大</translation>
    </message>
    <message>
        <source>the reference&apos;s</source>
        <translation>参考值</translation>
    </message>
    <message>
        <source>the reference&apos;s answers are steadier on {0}</source>
        <translation>参考模型在输入为{0}时结果更稳定</translation>
    </message>
    <message>
        <source>the reference&apos;s first layer suits much smaller values</source>
        <translation>参考模型的第一层适合小得多的数值</translation>
    </message>
    <message>
        <source>the reference&apos;s first layers suit {0}</source>
        <translation>参考模型的前几层适合{0}</translation>
    </message>
    <message>
        <source>the runner {0} has more ops, and may run it</source>
        <translation>运行器 {0} 支持更多算子，也许能运行该模型</translation>
    </message>
    <message>
        <source>the runner {0} is not installed</source>
        <translation>运行器 {0} 未安装</translation>
    </message>
    <message>
        <source>the same boxes are found, but their scores and corners differ</source>
        <translation>检测框相同，但得分和坐标有差异</translation>
    </message>
    <message>
        <source>the same values in another order</source>
        <translation>数值相同，顺序不同</translation>
    </message>
    <message>
        <source>the same values {0}</source>
        <translation>数值相同，但{0}</translation>
    </message>
    <message>
        <source>the sample before</source>
        <translation>上一个样本</translation>
    </message>
    <message>
        <source>the samples are its &apos;{0}&apos; split</source>
        <translation>样本取自其“{0}”划分</translation>
    </message>
    <message>
        <source>the samples are its array &apos;{0}&apos;, and not {1}</source>
        <translation>样本是其中的数组“{0}”，而非 {1}</translation>
    </message>
    <message>
        <source>the samples lack an input, so it is guessed to be state: {0}</source>
        <translation>样本缺少一个输入，因此猜测它是状态：{0}</translation>
    </message>
    <message>
        <source>the samples may be the codes of {0} or of {1}</source>
        <translation>这些样本可能是 {0} 的量化值，也可能是 {1} 的</translation>
    </message>
    <message>
        <source>the scores move by {0}</source>
        <translation>分数偏移 {0}</translation>
    </message>
    <message>
        <source>the scores of its sure answers are typically {0:.2f} lower</source>
        <translation>它有把握的答案的得分通常低了 {0:.2f}</translation>
    </message>
    <message>
        <source>the shapes differ</source>
        <translation>形状不同</translation>
    </message>
    <message>
        <source>the softmaxes</source>
        <translation>各 softmax</translation>
    </message>
    <message>
        <source>the steps</source>
        <translation>各步骤的日志</translation>
    </message>
    <message>
        <source>the sum of the values in &apos;{0}&apos; is off by {1}</source>
        <translation>“{0}”中各值之和偏差了 {1}</translation>
    </message>
    <message>
        <source>the task {0}</source>
        <translation>任务 {0}</translation>
    </message>
    <message>
        <source>the tensors were dumped after their memory had been reused</source>
        <translation>张量是在内存被重用之后转储的</translation>
    </message>
    <message>
        <source>the two models are unrelated, since their weights differ</source>
        <translation>两个模型的权重不同，彼此无关</translation>
    </message>
    <message>
        <source>the vendor&apos;s mapper gets only this candidate&apos;s 16-bit layers, and none of its other changes</source>
        <translation>厂商的转换工具只会得到这个待测模型的 16 位层，得不到它的其他修改</translation>
    </message>
    <message>
        <source>the vendor&apos;s mapper is to read the caffemodel as it is</source>
        <translation>厂商 mapper 需要读取未经修改的 caffemodel</translation>
    </message>
    <message>
        <source>the vendor&apos;s mapper stretches calibration images to the input&apos;s size</source>
        <translation>厂商的 mapper 会把校准图片拉伸到输入尺寸</translation>
    </message>
    <message>
        <source>the verdict is of {0} of the {1} samples</source>
        <translation>结论基于 {1} 个样本中的 {0} 个</translation>
    </message>
    <message>
        <source>the waveform</source>
        <translation>波形</translation>
    </message>
    <message>
        <source>the weights of &apos;{0}&apos; ({1}) stay in float</source>
        <translation>“{0}”（{1}）的权重保持为浮点</translation>
    </message>
    <message>
        <source>the whole picture at {0}x{1} pixels, from column {2} and row {3}</source>
        <translation>从第 {2} 列、第 {3} 行开始的 {0}x{1} 像素的整幅图片</translation>
    </message>
    <message>
        <source>the {0} channel alone, in place of grey</source>
        <translation>代替灰度的单独{0}通道</translation>
    </message>
    <message>
        <source>the {0} goes from {1} to {2}</source>
        <translation>{0}从 {1} 变为 {2}</translation>
    </message>
    <message>
        <source>there are no samples</source>
        <translation>没有样本</translation>
    </message>
    <message>
        <source>there is a candidate &apos;{0}&apos; already</source>
        <translation>已有名为“{0}”的待测模型</translation>
    </message>
    <message>
        <source>there is no 8-bit range to choose</source>
        <translation>没有可供选择的 8 位范围</translation>
    </message>
    <message>
        <source>there is no convolution or fully connected layer to fit</source>
        <translation>没有可拟合的卷积层或全连接层</translation>
    </message>
    <message>
        <source>there is no reference to hold it against</source>
        <translation>没有可供对照的参考模型</translation>
    </message>
    <message>
        <source>there is no tensor or layer of this name here</source>
        <translation>这里没有此名称的张量或层</translation>
    </message>
    <message>
        <source>these are the labels of the project&apos;s own samples, and other samples are open</source>
        <translation>这些是工程自带样本的标签，而当前打开的是其他样本</translation>
    </message>
    <message>
        <source>these ops run in float between the quantized layers: {0}</source>
        <translation>这些算子在量化层之间以浮点运行：{0}</translation>
    </message>
    <message>
        <source>they differ</source>
        <translation>两者不同</translation>
    </message>
    <message>
        <source>this RuyiStudio project has neither a network nor dumps</source>
        <translation>此 RuyiStudio 工程既没有网络，也没有 Dump</translation>
    </message>
    <message>
        <source>this file is one of the inputs, and Ruyi does not write over those</source>
        <translation>此文件是输入文件之一，Ruyi 不会覆盖输入文件</translation>
    </message>
    <message>
        <source>this is a link, and Ruyi writes its own files only inside the project</source>
        <translation>这是一个链接，而 Ruyi 只在项目内部写入自己的文件</translation>
    </message>
    <message>
        <source>this layer simulated on the board&apos;s own input</source>
        <translation>用板端自身输入仿真该层的结果</translation>
    </message>
    <message>
        <source>this needs the search itself, of which only the figures were kept</source>
        <translation>这需要搜索过程本身，而保存下来的只有数据</translation>
    </message>
    <message>
        <source>this project is not trusted, and {0} would run its code</source>
        <translation>尚未信任此工程，而{0} 会运行其中的代码</translation>
    </message>
    <message>
        <source>those in {0}</source>
        <translation>{0} 中列出的图片</translation>
    </message>
    <message>
        <source>times data_scale</source>
        <translation>乘 data_scale</translation>
    </message>
    <message>
        <source>to stay within {0:g} s, {1}</source>
        <translation>为了不超过 {0:g} 秒，{1}</translation>
    </message>
    <message>
        <source>to {0:g} .. {1:g}{2}</source>
        <translation>限制在 {0:g} .. {1:g}{2}</translation>
    </message>
    <message>
        <source>to {0} .. {1}{2}</source>
        <translation>限制在 {0} .. {1}{2}</translation>
    </message>
    <message>
        <source>top</source>
        <translation>上</translation>
    </message>
    <message>
        <source>tuning holds samples out, so it needs at least {0}, and it can use only {1}</source>
        <translation>调优需要留出部分样本，至少要有 {0} 个，而可用的只有 {1} 个</translation>
    </message>
    <message>
        <source>tuning was stopped, and this is the best that it had found</source>
        <translation>调优已停止，这是目前找到的最佳结果</translation>
    </message>
    <message>
        <source>turned by {0} degrees</source>
        <translation>旋转了 {0} 度</translation>
    </message>
    <message>
        <source>turns the filters of {0} by 180 degrees</source>
        <translation>把 {0} 的卷积核旋转了 180 度</translation>
    </message>
    <message>
        <source>undoing {0} could not be tried: {1}</source>
        <translation>无法尝试撤销 {0}：{1}</translation>
    </message>
    <message>
        <source>unexplained</source>
        <translation>原因不明</translation>
    </message>
    <message>
        <source>unsupported-op</source>
        <translation>算子不支持</translation>
    </message>
    <message>
        <source>unused-range</source>
        <translation>未用范围</translation>
    </message>
    <message>
        <source>upside down</source>
        <translation>上下颠倒</translation>
    </message>
    <message>
        <source>uses the first channel&apos;s weight scale for all, where its {0} has one scale for each channel</source>
        <translation>对所有通道都使用第一个通道的权重缩放系数，而它的 {0} 每个通道各有一个</translation>
    </message>
    <message>
        <source>value {0} of {1}</source>
        <translation>{1}的值 {0}</translation>
    </message>
    <message>
        <source>values that are ready</source>
        <translation>已就绪的值</translation>
    </message>
    <message>
        <source>was dequantized with its zero point {0} {1}</source>
        <translation>反量化时其零点 {0} {1}</translation>
    </message>
    <message>
        <source>was dequantized with scale {0:.4g} and zero point {1:.0f}, and has {2}</source>
        <translation>用缩放系数 {0:.4g} 和零点 {1:.0f} 反量化，而它的是{2}</translation>
    </message>
    <message>
        <source>was filed as the output &apos;{0}&apos;, and holds another&apos;s values</source>
        <translation>被存成了输出“{0}”，而自己含有另一个输出的值</translation>
    </message>
    <message>
        <source>was read as {0}, and is {1}</source>
        <translation>被当作 {0} 读取，而实际是 {1}</translation>
    </message>
    <message>
        <source>was saved with values that {0} cannot hold, and is right only if it is read as {0}</source>
        <translation>保存的值超出了 {0} 的范围，只有按 {0} 读取才正确</translation>
    </message>
    <message>
        <source>weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>when asked for inner tensors, {0} computes differently: &apos;{1}&apos; changes by up to {2}</source>
        <translation>请求中间张量时 {0} 的计算结果不同：“{1}”的变化最大为 {2}</translation>
    </message>
    <message>
        <source>which adds in another order</source>
        <translation>其累加顺序不同</translation>
    </message>
    <message>
        <source>with LSTM or RNN</source>
        <translation>含 LSTM 或 RNN</translation>
    </message>
    <message>
        <source>with ROI or PSROI pooling</source>
        <translation>含 ROI 或 PSROI Pooling</translation>
    </message>
    <message>
        <source>with each run of {0:,} values padded to {1:,}</source>
        <translation>每段 {0:,} 个值填充到 {1:,}</translation>
    </message>
    <message>
        <source>with its channels first</source>
        <translation>通道在前</translation>
    </message>
    <message>
        <source>with its channels in the order {0}</source>
        <translation>通道顺序为 {0}</translation>
    </message>
    <message>
        <source>with its channels last</source>
        <translation>通道在后</translation>
    </message>
    <message>
        <source>with its {0:,} values padded to {1:,}</source>
        <translation>{0:,} 个值填充到 {1:,}</translation>
    </message>
    <message>
        <source>with its {0} channels padded to {1} for each pixel</source>
        <translation>每个像素的 {0} 个通道填充到 {1}</translation>
    </message>
    <message>
        <source>with no input, {0}</source>
        <translation>没有输入，{0}</translation>
    </message>
    <message>
        <source>with nothing to hold it against, {0}</source>
        <translation>没有可比对的对象，{0}</translation>
    </message>
    <message>
        <source>with the channels reversed</source>
        <translation>通道顺序相反</translation>
    </message>
    <message>
        <source>with the input quantized as it runs</source>
        <translation>输入在运行时量化</translation>
    </message>
    <message>
        <source>with the last two axes swapped</source>
        <translation>最后两个维度互换</translation>
    </message>
    <message>
        <source>with the multiplier cut to 15 bits, rounded once</source>
        <translation>乘数截为 15 位，舍入一次</translation>
    </message>
    <message>
        <source>with the top bit of its bytes flipped</source>
        <translation>翻转每个字节的最高位</translation>
    </message>
    <message>
        <source>with zero point</source>
        <translation>加零点</translation>
    </message>
    <message>
        <source>without labels: {0}</source>
        <translation>不看标注时：{0}</translation>
    </message>
    <message>
        <source>works along the batch axis</source>
        <translation>沿批维度运算</translation>
    </message>
    <message>
        <source>works on more than one vector of up to {0:,} values</source>
        <translation>处理的不是单个长度不超过 {0:,} 的向量</translation>
    </message>
    <message>
        <source>zero point {0}</source>
        <translation>零点 {0}</translation>
    </message>
    <message>
        <source>zero-point</source>
        <translation>零点</translation>
    </message>
    <message>
        <source>{0:,} bytes</source>
        <translation>{0:,} 字节</translation>
    </message>
    <message>
        <source>{0:,} images</source>
        <translation>{0:,} 张图像</translation>
    </message>
    <message>
        <source>{0:,} of the board&apos;s {1:,} values are infinite or NaN, here first. </source>
        <translation>板端的 {1:,} 个值中有 {0:,} 个为无穷大或 NaN，最早出现在这里。</translation>
    </message>
    <message>
        <source>{0:,} of {1:,} differ, by up to {2:.3g}</source>
        <translation>{1:,} 个中有 {0:,} 个不同，最大相差 {2:.3g}</translation>
    </message>
    <message>
        <source>{0:,} of {1:,} indices differ</source>
        <translation>{1:,} 个索引中有 {0:,} 个不同</translation>
    </message>
    <message>
        <source>{0:,} of {1:,} values are NaN or infinite</source>
        <translation>{1:,} 个值中有 {0:,} 个是 NaN 或无穷大</translation>
    </message>
    <message>
        <source>{0:,} samples</source>
        <translation>{0:,} 个样本</translation>
    </message>
    <message>
        <source>{0:,} values of its float16 constant &apos;{1}&apos; are infinite or NaN.</source>
        <translation>其 float16 常量“{1}”中有 {0:,} 个值为无穷大或 NaN。</translation>
    </message>
    <message>
        <source>{0:,} values wrapped round to the other end, for want of a clamp.</source>
        <translation>由于没有截断，{0:,} 个值回绕到了另一端。</translation>
    </message>
    <message>
        <source>{0:.1%} of them are clipped while the other end</source>
        <translation>其中 {0:.1%} 被截断，而另一端却</translation>
    </message>
    <message>
        <source>{0:.2%} of its values differ from {1}, {2}.{3}</source>
        <translation>与{1}相比，有 {0:.2%} 的值不同，{2}。{3}</translation>
    </message>
    <message>
        <source>{0:.3g}, where its largest value is {1:.3g}</source>
        <translation>{0:.3g}，而其最大值为 {1:.3g}</translation>
    </message>
    <message>
        <source>{0:.4g} to {1:.4g}</source>
        <translation>{0:.4g} 至 {1:.4g}</translation>
    </message>
    <message>
        <source>{0} &apos;{1}&apos; was {2}, and is {3}.</source>
        <translation>{0}“{1}”原为 {2}，现为 {3}。</translation>
    </message>
    <message>
        <source>{0} (an RMS error of {1:.2g})</source>
        <translation>{0}（均方根误差 {1:.2g}）</translation>
    </message>
    <message>
        <source>{0} (the board against its simulation)</source>
        <translation>{0}（板端对比其仿真）</translation>
    </message>
    <message>
        <source>{0} (the dumps in {1})</source>
        <translation>{0}（{1} 中的 Dump）</translation>
    </message>
    <message>
        <source>{0} (the simulation alone)</source>
        <translation>{0}（仅指仿真）</translation>
    </message>
    <message>
        <source>{0} ({1})</source>
        <translation>{0}（{1}）</translation>
    </message>
    <message>
        <source>{0} If the model is not for TFLite Micro, pass --profile litert.</source>
        <translation>{0}如果该模型不是用于 TFLite Micro，请使用 --profile litert。</translation>
    </message>
    <message>
        <source>{0} These would be {1}.</source>
        <translation>{0}此处对应 {1}。</translation>
    </message>
    <message>
        <source>{0} and {1} more</source>
        <translation>{0} 及另外 {1} 个</translation>
    </message>
    <message>
        <source>{0} cannot run</source>
        <translation>{0} 无法运行</translation>
    </message>
    <message>
        <source>{0} cannot run it: {1}</source>
        <translation>{0} 无法运行该模型：{1}</translation>
    </message>
    <message>
        <source>{0} categories that {1} lacks are left out of its mAP: {2}</source>
        <translation>{1} 缺少的 {0} 个类别未计入其 mAP：{2}</translation>
    </message>
    <message>
        <source>{0} files.</source>
        <translation>{0} 个文件。</translation>
    </message>
    <message>
        <source>{0} float tensors agree but for rounding, and are shown as exact</source>
        <translation>{0} 个浮点张量仅有舍入差异，显示为完全一致</translation>
    </message>
    <message>
        <source>{0} for float inputs or outputs would run on the CPU</source>
        <translation>用于浮点输入或输出的 {0} 将在 CPU 上运行</translation>
    </message>
    <message>
        <source>{0} gave no output &apos;{1}&apos; of {2}</source>
        <translation>{0} 没有给出输出“{1}”（{2}）</translation>
    </message>
    <message>
        <source>{0} goes from {1:.1f} to {2:.1f}</source>
        <translation>{0} 从 {1:.1f} 变为 {2:.1f}</translation>
    </message>
    <message>
        <source>{0} has an SQNR of {1:.1f} dB</source>
        <translation>{0}的 SQNR 为 {1:.1f} dB</translation>
    </message>
    <message>
        <source>{0} has no {1} kernel and stays in float (layer &apos;{2}&apos;{3})</source>
        <translation>{0} 没有 {1} 实现，将保持为浮点（层“{2}”{3}）</translation>
    </message>
    <message>
        <source>{0} has {1:.1f} dB in the first quarter, and {2:.1f} in the last.</source>
        <translation>{0}在前四分之一为 {1:.1f} dB，在最后四分之一为 {2:.1f} dB。</translation>
    </message>
    <message>
        <source>{0} images.</source>
        <translation>{0} 张图片。</translation>
    </message>
    <message>
        <source>{0} in {1}</source>
        <translation>{0}使用 {1}</translation>
    </message>
    <message>
        <source>{0} is hardly better than chance on these labels</source>
        <translation>{0} 在这些标签上几乎不比随机猜测好</translation>
    </message>
    <message>
        <source>{0} is lost on {1} of the {2} that have it</source>
        <translation>在含有{0}的 {2} 个样本中，有 {1} 个丢失了它</translation>
    </message>
    <message>
        <source>{0} is read as a sample a row, not as one recording with its channels first</source>
        <translation>{0} 按每行一个样本读取，而非通道在前的一段记录</translation>
    </message>
    <message>
        <source>{0} is read as one recording with its channels first, not as a sample a row</source>
        <translation>{0} 按通道在前的一段记录读取，而非每行一个样本</translation>
    </message>
    <message>
        <source>{0} is the float model, so it is taken for the reference</source>
        <translation>{0} 是浮点模型，因此以它为参考</translation>
    </message>
    <message>
        <source>{0} is wrong on {1} of the {2} where the candidate finds it</source>
        <translation>在待测模型报出{0}的 {2} 个样本中，有 {1} 个是误报</translation>
    </message>
    <message>
        <source>{0} is {1}x{2}, but its boxes are for {3}x{4}</source>
        <translation>{0} 的尺寸为 {1}x{2}，但其标注框对应 {3}x{4}</translation>
    </message>
    <message>
        <source>{0} labels, such as {1}, are not among the {2} classes of {3}</source>
        <translation>有 {0} 个标签（如 {1}）不在 {3} 的 {2} 个类别之中</translation>
    </message>
    <message>
        <source>{0} layers have no checksum and are not checked, &apos;{1}&apos; first</source>
        <translation>{0} 层没有校验和，未检查，第一个是“{1}”</translation>
    </message>
    <message>
        <source>{0} layers, &apos;{1}&apos; the first, have no name and stay in 8 bits</source>
        <translation>{0} 个层（第一个是“{1}”）没有名称，将保持 8 位</translation>
    </message>
    <message>
        <source>{0} layers, with {1:.1%} of the MACs</source>
        <translation>{0} 层，占 MAC 的 {1:.1%}</translation>
    </message>
    <message>
        <source>{0} names none.</source>
        <translation>{0} 中未指定。</translation>
    </message>
    <message>
        <source>{0} of its files are taken, and {1} left out: {2}</source>
        <translation>采用了其中 {0} 个文件，略去 {1} 个：{2}</translation>
    </message>
    <message>
        <source>{0} of the boxes are lost</source>
        <translation>丢失 {0} 的检测框</translation>
    </message>
    <message>
        <source>{0} of the boxes are lost or moved</source>
        <translation>{0} 的检测框丢失或偏移</translation>
    </message>
    <message>
        <source>{0} of the boxes are new</source>
        <translation>多出 {0} 的检测框</translation>
    </message>
    <message>
        <source>{0} of the keypoints are lost</source>
        <translation>丢失 {0} 的关键点</translation>
    </message>
    <message>
        <source>{0} of the masks&apos; area is lost</source>
        <translation>丢失 {0} 的掩码面积</translation>
    </message>
    <message>
        <source>{0} of the result is lost</source>
        <translation>结果损失 {0}</translation>
    </message>
    <message>
        <source>{0} of the symbols change</source>
        <translation>{0} 的字符发生变化</translation>
    </message>
    <message>
        <source>{0} of the values in &apos;{1}&apos; are off by over a quarter</source>
        <translation>“{1}”中有 {0} 的值偏差超过四分之一</translation>
    </message>
    <message>
        <source>{0} of the {1} files that are taken lie in its subfolders</source>
        <translation>所取的 {1} 个文件中有 {0} 个位于其子文件夹中</translation>
    </message>
    <message>
        <source>{0} of {1} differ, channel {2} by {3:+.3g}%</source>
        <translation>{1} 个中有 {0} 个不同，通道 {2} 相差 {3:+.3g}%</translation>
    </message>
    <message>
        <source>{0} of {1} layers have other weights than the reference, beyond rounding.</source>
        <translation>{1} 层中有 {0} 层的权重与参考模型不同，且超出舍入误差。</translation>
    </message>
    <message>
        <source>{0} on {1}</source>
        <translation>在 {1}上，{0}</translation>
    </message>
    <message>
        <source>{0} one-dimensional tensors, &apos;{1}&apos; the first, name a quantization axis that they do not have; Ruyi reads it as 0</source>
        <translation>{0} 个一维张量（第一个是“{1}”）指定了不存在的量化维度；Ruyi 按 0 处理</translation>
    </message>
    <message>
        <source>{0} ops run on the CPU, not on the Edge TPU: {1}</source>
        <translation>{0} 个算子在 CPU 而不是 Edge TPU 上运行：{1}</translation>
    </message>
    <message>
        <source>{0} or {1}</source>
        <translation>{0} 或 {1}</translation>
    </message>
    <message>
        <source>{0} ranges</source>
        <translation>{0} 范围</translation>
    </message>
    <message>
        <source>{0} runs only .{1} models</source>
        <translation>{0} 只能运行 .{1} 模型</translation>
    </message>
    <message>
        <source>{0} samples have no labels and {1}: {2}</source>
        <translation>{0} 个样本没有标签，{1}：{2}</translation>
    </message>
    <message>
        <source>{0} scale</source>
        <translation>{0}缩放系数</translation>
    </message>
    <message>
        <source>{0} scales from {1:.4g} to {2:.4g}</source>
        <translation>{0} 个缩放系数，{1:.4g} 至 {2:.4g}</translation>
    </message>
    <message>
        <source>{0} shapes of the kind &apos;{1}&apos; are no boxes, and are left out</source>
        <translation>{0} 个“{1}”类形状不是框，已略去</translation>
    </message>
    <message>
        <source>{0} starts each sample afresh, and this model keeps its state inside</source>
        <translation>{0} 对每个样本都从头开始，而该模型在内部保留状态</translation>
    </message>
    <message>
        <source>{0} tensors have dynamic shapes, &apos;{1}&apos; the first, and the compiler needs constant ones</source>
        <translation>{0} 个张量的形状是动态的（第一个是“{1}”），而编译器要求形状固定</translation>
    </message>
    <message>
        <source>{0} tensors were equalized, so their ranges do not fit the float model</source>
        <translation>{0} 个张量经过了均衡，其范围不适用于浮点模型</translation>
    </message>
    <message>
        <source>{0} tensors, such as &apos;{1}&apos;, are not in the model and are left out</source>
        <translation>{0} 个张量（如“{1}”）不在模型中，已略去</translation>
    </message>
    <message>
        <source>{0} times in the reference and {1} in the candidate</source>
        <translation>参考模型 {0} 次，待测模型 {1} 次</translation>
    </message>
    <message>
        <source>{0} to the central {1:.1%}</source>
        <translation>{0}，取中心 {1:.1%}</translation>
    </message>
    <message>
        <source>{0} values</source>
        <translation>{0}数值</translation>
    </message>
    <message>
        <source>{0} with {1}</source>
        <translation>{0}（{1}）</translation>
    </message>
    <message>
        <source>{0} would have a top-1 of {1:.1%} if every label were {2:+d}</source>
        <translation>如果每个标签都 {2:+d}，{0} 的 top-1 将为 {1:.1%}</translation>
    </message>
    <message>
        <source>{0} {1} (layer &apos;{2}&apos;{3})</source>
        <translation>{0} {1}（层“{2}”{3}）</translation>
    </message>
    <message>
        <source>{0}, and others for {1} tensors</source>
        <translation>{0}，另有 {1} 个张量使用其他范围</translation>
    </message>
    <message>
        <source>{0}, and {1}</source>
        <translation>{0}，并且{1}</translation>
    </message>
    <message>
        <source>{0}, but the activation after it tells only {1:.3g} to {2:.3g} apart, so {3:.0%} of the levels are wasted.</source>
        <translation>{0}，但其后的激活函数只能区分 {1:.3g} 到 {2:.3g}，因此 {3:.0%} 的量化级被浪费。</translation>
    </message>
    <message>
        <source>{0}, but {1}</source>
        <translation>{0}，但{1}</translation>
    </message>
    <message>
        <source>{0}, channel {1}</source>
        <translation>{0}，通道 {1}</translation>
    </message>
    <message>
        <source>{0}, channels last</source>
        <translation>{0}，通道在最后</translation>
    </message>
    <message>
        <source>{0}, if the model takes {1}</source>
        <translation>{0}（前提是模型接受{1}）</translation>
    </message>
    <message>
        <source>{0}, of which the task could judge {1:,}</source>
        <translation>{0}，其中该任务能判断 {1:,} 个</translation>
    </message>
    <message>
        <source>{0}, one of the {1} inputs</source>
        <translation>{1} 个输入中的 {0}</translation>
    </message>
    <message>
        <source>{0}, so the largest {1:.1%} are clipped.</source>
        <translation>{0}，因此最大的 {1:.1%} 被截断。</translation>
    </message>
    <message>
        <source>{0}, so {1:.1%} of those that are not zero are clipped.</source>
        <translation>{0}，因此非零值中有 {1:.1%} 被截断。</translation>
    </message>
    <message>
        <source>{0}, so {1} lies idle. The same scale fits with the zero point {2}, not {3}.</source>
        <translation>{0}，因此{1}闲置。缩放系数不变，把零点从 {3} 改为 {2} 即可容纳。</translation>
    </message>
    <message>
        <source>{0}, which is {1:.2%} of that range.</source>
        <translation>{0}，只占该范围的 {1:.2%}。</translation>
    </message>
    <message>
        <source>{0}, with its axes moved</source>
        <translation>{0}，轴顺序已改变</translation>
    </message>
    <message>
        <source>{0}, with {1} interpolation</source>
        <translation>{0}，{1}插值</translation>
    </message>
    <message>
        <source>{0}, {1:.0%} of the loss is recovered, and {2}.</source>
        <translation>{0}，挽回了 {1:.0%} 的损失，{2}。</translation>
    </message>
    <message>
        <source>{0}, {1}.</source>
        <translation>{0}，{1}。</translation>
    </message>
    <message>
        <source>{0}-bit logarithmic, {1:.4g} to {2:.4g} (delta {3})</source>
        <translation>{0} 位对数量化，{1:.4g} 至 {2:.4g}（delta {3}）</translation>
    </message>
    <message>
        <source>{0}.</source>
        <translation>{0}。</translation>
    </message>
    <message>
        <source>{0}. Like most tensors here, it has the scale 1.</source>
        <translation>{0}。与这里的大多数张量一样，它的缩放系数是 1。</translation>
    </message>
    <message>
        <source>{0}. Value {1} varies by only {2:.3g}, which is {3:.1f} steps.</source>
        <translation>{0}。第 {1} 个值只变化 {2:.3g}，即 {3:.1f} 个量化步长。</translation>
    </message>
    <message>
        <source>{0}: channel {1} averages {2:.3g} in the reference and {3:.3g} in the candidate</source>
        <translation>{0}：通道 {1} 的均值在参考模型中为 {2:.3g}，在待测模型中为 {3:.3g}</translation>
    </message>
    <message>
        <source>{0}: {1}</source>
        <translation>{0}：{1}</translation>
    </message>
    <message>
        <source>{0}; choose yours as the runner</source>
        <translation>{0}；请把你使用的运行时选为运行器</translation>
    </message>
    <message>
        <source>{0}; if that is only state, name the input that it feeds</source>
        <translation>{0}；如果它只是状态，请指明它所馈入的输入</translation>
    </message>
    <message>
        <source>{0}; more samples would tell</source>
        <translation>{0}；需要更多样本才能判断</translation>
    </message>
    <message>
        <source>{0}; nearly all of those are only moved</source>
        <translation>{0}；其中几乎全部只是位置偏移</translation>
    </message>
    <message>
        <source>{0}; {1}</source>
        <translation>{0}；{1}</translation>
    </message>
    <message>
        <source>{0}Plain quantization would give “{1}”, so the model has {2}</source>
        <translation>{0}直接量化的结果是“{1}”，因此模型改为：{2}</translation>
    </message>
</context>
<context>
    <name>ErrorMapView</name>
    <message>
        <source>Metric</source>
        <translation>指标</translation>
    </message>
    <message>
        <source>Isolated</source>
        <translation>单层</translation>
    </message>
    <message>
        <source>Cumulative</source>
        <translation>累积</translation>
    </message>
    <message>
        <source>Worst first</source>
        <translation>最差优先</translation>
    </message>
    <message>
        <source>The first {0} samples</source>
        <translation>前 {0} 个样本</translation>
    </message>
    <message>
        <source>Layers across, samples down</source>
        <translation>横轴为层，纵轴为样本</translation>
    </message>
</context>
<context>
    <name>Evaluation</name>
    <message>
        <source>Recall</source>
        <translation>召回率</translation>
    </message>
    <message>
        <source>Precision</source>
        <translation>精确率</translation>
    </message>
    <message>
        <source>{0} taken for {1}: {2}. Click to see each in turn.</source>
        <translation>{0} 被判为 {1}：{2} 个。单击可逐个查看。</translation>
    </message>
    <message>
        <source>Confusion matrix</source>
        <translation>混淆矩阵</translation>
    </message>
    <message>
        <source>E&amp;valuate on All Samples</source>
        <translation>在全部样本上评估(&amp;V)</translation>
    </message>
    <message>
        <source>Against the first model, with its 95% interval. “?”: fewer than five samples.</source>
        <translation>相对于第一个模型，附 95% 区间。“?”：样本少于五个。</translation>
    </message>
    <message>
        <source>The share of all boxes that are kept, against the first model</source>
        <translation>与第一个模型相比，保留下来的框的比例</translation>
    </message>
    <message>
        <source>The share of samples with the first model&apos;s best class</source>
        <translation>最高分类别与第一个模型相同的样本比例</translation>
    </message>
    <message>
        <source>The share of pixels with the first model&apos;s class</source>
        <translation>类别与第一个模型相同的像素比例</translation>
    </message>
    <message>
        <source>Sound</source>
        <translation>正常</translation>
    </message>
    <message>
        <source>Degraded</source>
        <translation>有损</translation>
    </message>
    <message>
        <source>Broken</source>
        <translation>损坏</translation>
    </message>
    <message>
        <source>Inconclusive</source>
        <translation>无法判断</translation>
    </message>
    <message>
        <source>Verdict</source>
        <translation>结论</translation>
    </message>
    <message>
        <source>Top-1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>Top-5</source>
        <translation>Top-5</translation>
    </message>
    <message>
        <source>True</source>
        <translation>正确</translation>
    </message>
    <message>
        <source>False</source>
        <translation>误检</translation>
    </message>
    <message>
        <source>Missed</source>
        <translation>漏检</translation>
    </message>
    <message>
        <source>Agreement</source>
        <translation>一致率</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>All classes</source>
        <translation>全部类别</translation>
    </message>
    <message>
        <source>AP@0.5 of {0}</source>
        <translation>{0} 的 AP@0.5</translation>
    </message>
    <message>
        <source>Top-1 of {0}</source>
        <translation>{0} 的 Top-1</translation>
    </message>
    <message>
        <source>Class</source>
        <translation>类别</translation>
    </message>
    <message>
        <source>Count</source>
        <translation>数量</translation>
    </message>
    <message>
        <source>Classes</source>
        <translation>类别</translation>
    </message>
</context>
<context>
    <name>EvaluationPanel</name>
    <message>
        <source>Evaluate</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Labels</source>
        <translation>标签</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Precision and recall</source>
        <translation>精确率与召回率</translation>
    </message>
    <message>
        <source>Overlap</source>
        <translation>IoU 阈值</translation>
    </message>
    <message>
        <source>Show Samples</source>
        <translation>显示样本</translation>
    </message>
    <message>
        <source>The samples of the chosen class, worst first. Or double-click the class.</source>
        <translation>所选类别的样本，最差的在前。也可双击该类别。</translation>
    </message>
    <message>
        <source>Open a model with its samples to measure its accuracy or mAP.</source>
        <translation>打开模型及其样本，即可测量准确率或 mAP。</translation>
    </message>
    <message>
        <source>Evaluating again…</source>
        <translation>正在重新评估…</translation>
    </message>
    <message>
        <source>Out of date: choose Evaluate</source>
        <translation>已过期：请选择“评估”</translation>
    </message>
    <message>
        <source>Evaluating</source>
        <translation>正在评估</translation>
    </message>
    <message>
        <source>From a File…</source>
        <translation>从文件…</translation>
    </message>
    <message>
        <source>From a Folder…</source>
        <translation>从文件夹…</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Add Models…</source>
        <translation>添加模型…</translation>
    </message>
    <message>
        <source>Add a Board&apos;s Dumps…</source>
        <translation>添加板端的转储…</translation>
    </message>
    <message>
        <source>Only the Project&apos;s</source>
        <translation>仅工程中的模型</translation>
    </message>
    <message>
        <source>For mAP and precision curves, choose the ground truth under Labels.</source>
        <translation>要得到 mAP 和精确率曲线，请在“标签”中选择真值。</translation>
    </message>
    <message>
        <source>Evaluate runs all {0} samples, and judges each model by {1}.</source>
        <translation>“评估”会运行全部 {0} 个样本，并以 {1} 为准评价各模型。</translation>
    </message>
    <message>
        <source>Evaluate runs all {0} samples. Without labels, it measures how far the models agree.</source>
        <translation>“评估”会运行全部 {0} 个样本。没有标签时，只测量模型之间的一致程度。</translation>
    </message>
    <message>
        <source>{0} samples, labels from {1}.</source>
        <translation>{0} 个样本，标签来源：{1}。</translation>
    </message>
    <message>
        <source>{0} samples, no labels.</source>
        <translation>{0} 个样本，无标签。</translation>
    </message>
    <message>
        <source>So far: {0}</source>
        <translation>目前：{0}</translation>
    </message>
    <message>
        <source>Boxes are counted from a score of {0:.2f}.</source>
        <translation>检测框自得分 {0:.2f} 起计入。</translation>
    </message>
    <message>
        <source>All classes</source>
        <translation>全部类别</translation>
    </message>
    <message>
        <source>True classes down, predicted ones across: {0}</source>
        <translation>行为真实类别，列为预测类别：{0}</translation>
    </message>
    <message>
        <source>The first model&apos;s classes down, and across those of {0}</source>
        <translation>行为第一个模型的类别，列为 {0} 的类别</translation>
    </message>
    <message>
        <source>Models (*.tflite *.onnx *.prototxt *.rwk)</source>
        <translation>模型 (*.tflite *.onnx *.prototxt *.rwk)</translation>
    </message>
    <message>
        <source>Add Models</source>
        <translation>添加模型</translation>
    </message>
    <message>
        <source>The Board&apos;s Dumps</source>
        <translation>板端的转储</translation>
    </message>
</context>
<context>
    <name>Executable</name>
    <message>
        <source>Open Edge TPU E&amp;xecutable</source>
        <translation>打开 Edge TPU 可执行体(&amp;X)</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Device (uncompiled layers)</source>
        <translation>设备（孪生模型的层）</translation>
    </message>
</context>
<context>
    <name>ExecutablePanel</name>
    <message>
        <source>Share of the parameters that is cached</source>
        <translation>已缓存参数的比例</translation>
    </message>
    <message>
        <source>Compare Token…</source>
        <translation>比较缓存令牌…</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Chunks, parameters, JSON and a C header; linked, if addresses are given</source>
        <translation>指令块、参数、JSON 和 C 头文件；给出地址时导出链接后的结果</translation>
    </message>
    <message>
        <source>Package</source>
        <translation>程序包</translation>
    </message>
    <message>
        <source>Bytes and Linking</source>
        <translation>字节与链接</translation>
    </message>
    <message>
        <source>DMA Sequence</source>
        <translation>DMA 序列</translation>
    </message>
    <message>
        <source>Open a model that edgetpu_compiler wrote to see its executables.</source>
        <translation>打开 edgetpu_compiler 生成的模型，即可查看其中的可执行体。</translation>
    </message>
    <message>
        <source>Reading…</source>
        <translation>正在读取…</translation>
    </message>
    <message>
        <source>Reading the executables</source>
        <translation>正在读取可执行体</translation>
    </message>
    <message>
        <source>{0:,} B</source>
        <translation>{0:,} B</translation>
    </message>
    <message>
        <source>runtime</source>
        <translation>运行时</translation>
    </message>
    <message>
        <source>{0} or later</source>
        <translation>{0} 或更高</translation>
    </message>
    <message>
        <source>compiler</source>
        <translation>编译器</translation>
    </message>
    <message>
        <source>chunk {0}</source>
        <translation>指令块 {0}</translation>
    </message>
    <message>
        <source>parameters</source>
        <translation>参数</translation>
    </message>
    <message>
        <source>scratch</source>
        <translation>临时缓冲区</translation>
    </message>
    <message>
        <source>batch size</source>
        <translation>批大小</translation>
    </message>
    <message>
        <source>chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>shape</source>
        <translation>形状</translation>
    </message>
    <message>
        <source>type</source>
        <translation>类型</translation>
    </message>
    <message>
        <source>padded</source>
        <translation>填充后</translation>
    </message>
    <message>
        <source>scale</source>
        <translation>缩放系数</translation>
    </message>
    <message>
        <source>zero point</source>
        <translation>零点</translation>
    </message>
    <message>
        <source>Parameters: {0:,} B cached, {1:,} B sent on every run</source>
        <translation>参数：已缓存 {0:,} B，每次运行传输 {1:,} B</translation>
    </message>
    <message>
        <source>Caching token {0:#018x}</source>
        <translation>缓存令牌 {0:#018x}</translation>
    </message>
    <message>
        <source>Token {0:#018x} is shared with {1}</source>
        <translation>与 {1} 共用令牌 {0:#018x}</translation>
    </message>
    <message>
        <source>▲ Token {0:#018x} is not shared, so each evicts the other: {1}</source>
        <translation>▲ 未共用令牌 {0:#018x}，两者会互相挤出缓存：{1}</translation>
    </message>
    <message>
        <source>Another Compiled Model</source>
        <translation>另一个已编译的模型</translation>
    </message>
    <message>
        <source>Export for a Driver</source>
        <translation>导出供驱动使用</translation>
    </message>
    <message>
        <source>Saved in {0}</source>
        <translation>已保存到 {0}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
</context>
<context>
    <name>Filmstrip</name>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Running the samples</source>
        <translation>正在运行样本</translation>
    </message>
</context>
<context>
    <name>FilterBar</name>
    <message>
        <source>Samples to show</source>
        <translation>要显示的样本</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>All samples</source>
        <translation>全部样本</translation>
    </message>
    <message>
        <source>Disagreements</source>
        <translation>结果不一致</translation>
    </message>
    <message>
        <source>Missed boxes</source>
        <translation>有漏检</translation>
    </message>
    <message>
        <source>False boxes</source>
        <translation>有误检</translation>
    </message>
    <message>
        <source>True boxes</source>
        <translation>有正确框</translation>
    </message>
    <message>
        <source>Wrong class</source>
        <translation>分类错误</translation>
    </message>
    <message>
        <source>Right class</source>
        <translation>分类正确</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} / {1}</translation>
    </message>
    <message>
        <source>Running…</source>
        <translation>正在运行…</translation>
    </message>
</context>
<context>
    <name>FindBar</name>
    <message>
        <source>Find</source>
        <translation>查找</translation>
    </message>
    <message>
        <source>Replace with</source>
        <translation>替换为</translation>
    </message>
    <message>
        <source>Match case</source>
        <translation>区分大小写</translation>
    </message>
    <message>
        <source>Whole words</source>
        <translation>全字匹配</translation>
    </message>
    <message>
        <source>Regular expression</source>
        <translation>正则表达式</translation>
    </message>
    <message>
        <source>Replace</source>
        <translation>替换</translation>
    </message>
    <message>
        <source>Replace All</source>
        <translation>全部替换</translation>
    </message>
    <message>
        <source>Previous (Shift+F3)</source>
        <translation>上一个 (Shift+F3)</translation>
    </message>
    <message>
        <source>Next (F3)</source>
        <translation>下一个 (F3)</translation>
    </message>
    <message>
        <source>Close (Esc)</source>
        <translation>关闭 (Esc)</translation>
    </message>
    <message>
        <source>No match</source>
        <translation>无匹配项</translation>
    </message>
    <message>
        <source>{0} found</source>
        <translation>找到 {0} 处</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} / {1}</translation>
    </message>
    <message>
        <source>{0} replaced</source>
        <translation>已替换 {0} 处</translation>
    </message>
</context>
<context>
    <name>Footer</name>
    <message>
        <source>Text</source>
        <translation>文本</translation>
    </message>
    <message>
        <source>Form</source>
        <translation>表单</translation>
    </message>
    <message>
        <source>Both</source>
        <translation>两者</translation>
    </message>
    <message>
        <source>Graph Beside</source>
        <translation>并排显示网络图</translation>
    </message>
    <message>
        <source>Encoding and line ends</source>
        <translation>编码和换行符</translation>
    </message>
    <message>
        <source>Line {0}, column {1}</source>
        <translation>第 {0} 行，第 {1} 列</translation>
    </message>
    <message>
        <source>Read Again As</source>
        <translation>以其他编码重新读取</translation>
    </message>
    <message>
        <source>Save With</source>
        <translation>保存时使用</translation>
    </message>
    <message>
        <source>{0} Line Ends</source>
        <translation>{0} 换行符</translation>
    </message>
</context>
<context>
    <name>FormPage</name>
    <message>
        <source>Choose the float model.</source>
        <translation>请选择浮点模型。</translation>
    </message>
</context>
<context>
    <name>Freshness</name>
    <message>
        <source>Checking files</source>
        <translation>正在检查文件</translation>
    </message>
</context>
<context>
    <name>Graph</name>
    <message>
        <source>{0} of its {1} layers</source>
        <translation>{1} 层中的 {0} 层</translation>
    </message>
    <message>
        <source>1 layer</source>
        <translation>1 层</translation>
    </message>
    <message>
        <source>{0} layers</source>
        <translation>{0} 层</translation>
    </message>
    <message>
        <source>edited</source>
        <translation>已修改</translation>
    </message>
</context>
<context>
    <name>GraphCommands</name>
    <message>
        <source>Step &amp;Into</source>
        <translation>步入(&amp;I)</translation>
    </message>
    <message>
        <source>Step &amp;Out</source>
        <translation>跳出(&amp;O)</translation>
    </message>
    <message>
        <source>&amp;Collapse</source>
        <translation>折叠(&amp;C)</translation>
    </message>
    <message>
        <source>&amp;Expand</source>
        <translation>展开(&amp;E)</translation>
    </message>
    <message>
        <source>Collapse Spelled-&amp;out Layers</source>
        <translation>折叠展开写出的层(&amp;O)</translation>
    </message>
    <message>
        <source>Collapse Attention and MLP Bloc&amp;ks</source>
        <translation>折叠注意力块和 MLP 块(&amp;K)</translation>
    </message>
    <message>
        <source>Collapse by &amp;Name Scope</source>
        <translation>按名称作用域折叠(&amp;N)</translation>
    </message>
    <message>
        <source>Collapse by Se&amp;gment</source>
        <translation>按分段折叠(&amp;G)</translation>
    </message>
    <message>
        <source>Expand A&amp;ll</source>
        <translation>全部展开(&amp;L)</translation>
    </message>
    <message>
        <source>Trace Prod&amp;ucers</source>
        <translation>追踪上游(&amp;U)</translation>
    </message>
    <message>
        <source>Trace Consu&amp;mers</source>
        <translation>追踪下游(&amp;M)</translation>
    </message>
    <message>
        <source>Export &amp;Graph as SVG or PNG…</source>
        <translation>将网络图导出为 SVG 或 PNG(&amp;G)…</translation>
    </message>
    <message>
        <source>There is no scope or segment around this layer.</source>
        <translation>该层不属于任何作用域或分段。</translation>
    </message>
    <message>
        <source>The model spells out no activation, normalization or attention.</source>
        <translation>模型中没有展开写出的激活、归一化或注意力。</translation>
    </message>
    <message>
        <source>The model has no attention or MLP block.</source>
        <translation>模型中没有注意力块或 MLP 块。</translation>
    </message>
    <message>
        <source>The layers&apos; names have no scopes in common.</source>
        <translation>各层的名称没有共同的作用域。</translation>
    </message>
    <message>
        <source>Export Graph</source>
        <translation>导出网络图</translation>
    </message>
    <message>
        <source>Saved {0}, too small for text: collapse the graph, or choose SVG.</source>
        <translation>已保存 {0}，但比例太小，无法显示文字：请折叠网络图或改用 SVG。</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
</context>
<context>
    <name>GraphPanel</name>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Show the reference&apos;s graph beside the candidate&apos;s</source>
        <translation>在待测模型的计算图旁显示参考模型的计算图</translation>
    </message>
    <message>
        <source>Find a layer or op</source>
        <translation>查找层或算子</translation>
    </message>
    <message>
        <source>Overlay</source>
        <translation>叠加显示</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>显示</translation>
    </message>
    <message>
        <source>&amp;Find Layer</source>
        <translation>查找层(&amp;F)</translation>
    </message>
    <message>
        <source>Find Ne&amp;xt</source>
        <translation>查找下一个(&amp;X)</translation>
    </message>
    <message>
        <source>Find &amp;Previous</source>
        <translation>查找上一个(&amp;P)</translation>
    </message>
    <message>
        <source>Zoom &amp;In</source>
        <translation>放大(&amp;I)</translation>
    </message>
    <message>
        <source>Zoom &amp;Out</source>
        <translation>缩小(&amp;O)</translation>
    </message>
    <message>
        <source>&amp;Whole Graph</source>
        <translation>显示全图(&amp;W)</translation>
    </message>
    <message>
        <source>Reading &amp;Size</source>
        <translation>适合阅读的大小(&amp;S)</translation>
    </message>
    <message>
        <source>Drop a project folder here, or two models and an image.</source>
        <translation>将工程文件夹，或两个模型和一张图片拖到此处。</translation>
    </message>
    <message>
        <source>File &gt; Open Sample Project shows what Ruyi does.</source>
        <translation>可通过“文件 &gt; 示例工程”了解 Ruyi 的功能。</translation>
    </message>
    <message>
        <source>Dumps hold tensors, but not how they are connected. Layers and Comparison list them.</source>
        <translation>Dump 只含张量，不含连接关系。可在“层列表”和“比对”中查看它们。</translation>
    </message>
    <message>
        <source>To see the graph, open the model together with one of the folders.</source>
        <translation>要查看网络图，请将模型与其中一个文件夹一起打开。</translation>
    </message>
    <message>
        <source>Reference: {0}</source>
        <translation>参考模型：{0}</translation>
    </message>
    <message>
        <source>Candidate: {0}</source>
        <translation>待测模型：{0}</translation>
    </message>
    <message>
        <source>No overlay</source>
        <translation>不叠加</translation>
    </message>
    <message>
        <source>No match</source>
        <translation>无匹配项</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} / {1}</translation>
    </message>
</context>
<context>
    <name>GraphView</name>
    <message>
        <source>Graph</source>
        <translation>网络图</translation>
    </message>
    <message>
        <source>Click to set or remove a breakpoint (F9).</source>
        <translation>单击以设置或移除断点 (F9)。</translation>
    </message>
    <message>
        <source>Double-click to expand.</source>
        <translation>双击展开。</translation>
    </message>
</context>
<context>
    <name>HexView</name>
    <message>
        <source>Bytes</source>
        <translation>字节</translation>
    </message>
</context>
<context>
    <name>HistogramTab</name>
    <message>
        <source>Log counts</source>
        <translation>对数纵轴</translation>
    </message>
    <message>
        <source>Real value</source>
        <translation>实数值</translation>
    </message>
    <message>
        <source>Count</source>
        <translation>数量</translation>
    </message>
</context>
<context>
    <name>HistoryPanel</name>
    <message>
        <source>Runs</source>
        <translation>运行记录</translation>
    </message>
    <message>
        <source>Layers</source>
        <translation>层</translation>
    </message>
    <message>
        <source>The run to compare with</source>
        <translation>用于比较的运行记录</translation>
    </message>
    <message>
        <source>Isolated</source>
        <translation>单层</translation>
    </message>
    <message>
        <source>Each layer&apos;s own error, without what earlier layers passed on.</source>
        <translation>各层自身的误差，不含之前各层传来的误差。</translation>
    </message>
    <message>
        <source>Name…</source>
        <translation>命名…</translation>
    </message>
    <message>
        <source>Delete</source>
        <translation>删除</translation>
    </message>
    <message>
        <source>A run with a name is kept for good.</source>
        <translation>已命名的运行记录会永久保留。</translation>
    </message>
    <message>
        <source>Both runs&apos; SQNR by layer</source>
        <translation>两次运行的逐层 SQNR</translation>
    </message>
    <message>
        <source>Compare with</source>
        <translation>比较对象</translation>
    </message>
    <message>
        <source>When</source>
        <translation>时间</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行记录</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Output SQNR</source>
        <translation>输出 SQNR</translation>
    </message>
    <message>
        <source>In trouble</source>
        <translation>异常层</translation>
    </message>
    <message>
        <source>In dB of SQNR. Above zero, the selected run is the better one.</source>
        <translation>SQNR 之差（dB）。大于零表示所选的运行更好。</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Other</source>
        <translation>对照</translation>
    </message>
    <message>
        <source>Selected</source>
        <translation>所选</translation>
    </message>
    <message>
        <source>Gain</source>
        <translation>提升</translation>
    </message>
    <message>
        <source>all {0}</source>
        <translation>全部 {0} 个</translation>
    </message>
    <message>
        <source>exact</source>
        <translation>完全一致</translation>
    </message>
    <message>
        <source>Each time that a project opens, maps or runs, its result is listed here, to compare with others.</source>
        <translation>工程每次打开、转换或运行，结果都会列在这里，以便相互比较。</translation>
    </message>
    <message>
        <source>SQNR dB</source>
        <translation>SQNR dB</translation>
    </message>
    <message>
        <source>other</source>
        <translation>对照</translation>
    </message>
    <message>
        <source>selected</source>
        <translation>所选</translation>
    </message>
    <message>
        <source>Change the target or a setting, and there will be another run to compare with.</source>
        <translation>更改目标平台或某项设置后，就会有另一条运行记录可供比较。</translation>
    </message>
    <message>
        <source>Output: {0} → {1} dB.</source>
        <translation>输出：{0} → {1} dB。</translation>
    </message>
    <message>
        <source>The samples differ.</source>
        <translation>样本不同。</translation>
    </message>
    <message>
        <source>The settings are the same.</source>
        <translation>设置相同。</translation>
    </message>
    <message>
        <source>Name This Run</source>
        <translation>为本次运行命名</translation>
    </message>
</context>
<context>
    <name>HistoryRecorder</name>
    <message>
        <source>&amp;History of Runs</source>
        <translation>运行历史(&amp;H)</translation>
    </message>
    <message>
        <source>This run is not in the history: {0}</source>
        <translation>本次运行未记入历史：{0}</translation>
    </message>
</context>
<context>
    <name>InputSizesDialog</name>
    <message>
        <source>Input Sizes</source>
        <translation>输入尺寸</translation>
    </message>
    <message>
        <source>&amp;Follow the Samples</source>
        <translation>跟随样本(&amp;F)</translation>
    </message>
    <message>
        <source>Set the sizes that {0} leaves open. Every sample is then given at these sizes.</source>
        <translation>设置 {0} 未固定的尺寸。之后每个样本都按这些尺寸输入。</translation>
    </message>
    <message>
        <source>Axis {0} of {1}</source>
        <translation>{1} 的第 {0} 轴</translation>
    </message>
</context>
<context>
    <name>JobBar</name>
    <message>
        <source>Jobs</source>
        <translation>任务</translation>
    </message>
</context>
<context>
    <name>JobRow</name>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Running for {0}</source>
        <translation>已运行 {0}</translation>
    </message>
    <message>
        <source>up to about {0} left</source>
        <translation>最多还需约 {0}</translation>
    </message>
    <message>
        <source>about {0} left in this step</source>
        <translation>本步骤约剩 {0}</translation>
    </message>
    <message>
        <source>about {0} left</source>
        <translation>约剩 {0}</translation>
    </message>
    <message>
        <source>{0} s</source>
        <translation>{0} 秒</translation>
    </message>
    <message>
        <source>{0} min</source>
        <translation>{0} 分钟</translation>
    </message>
</context>
<context>
    <name>LayerPlot</name>
    <message>
        <source>Metric</source>
        <translation>指标</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Error by layer</source>
        <translation>逐层误差</translation>
    </message>
    <message>
        <source>isolated</source>
        <translation>单层</translation>
    </message>
    <message>
        <source>cumulative</source>
        <translation>累积</translation>
    </message>
</context>
<context>
    <name>LayersPanel</name>
    <message>
        <source>Filter by name or op</source>
        <translation>按名称或算子筛选</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>值</translation>
    </message>
    <message>
        <source>Layers</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Tensor</source>
        <translation>张量</translation>
    </message>
    <message>
        <source>Tensors</source>
        <translation>张量</translation>
    </message>
    <message>
        <source>Open a model to list its layers.</source>
        <translation>打开模型后，这里会列出各层。</translation>
    </message>
</context>
<context>
    <name>LayoutSwitcher</name>
    <message>
        <source>Layout:</source>
        <translation>布局：</translation>
    </message>
</context>
<context>
    <name>Layouts</name>
    <message>
        <source>Compare</source>
        <translation>比对</translation>
    </message>
    <message>
        <source>Debug</source>
        <translation>调试</translation>
    </message>
    <message>
        <source>Tune</source>
        <translation>调优</translation>
    </message>
    <message>
        <source>Detect</source>
        <translation>检测</translation>
    </message>
    <message>
        <source>Deploy</source>
        <translation>部署</translation>
    </message>
    <message>
        <source>Edit</source>
        <translation>编辑</translation>
    </message>
    <message>
        <source>Save Layout</source>
        <translation>保存布局</translation>
    </message>
    <message>
        <source>Name, for all projects:</source>
        <translation>名称（适用于所有工程）：</translation>
    </message>
    <message>
        <source>&amp;Save Layout As…</source>
        <translation>布局另存为(&amp;S)…</translation>
    </message>
    <message>
        <source>&amp;Delete This Layout</source>
        <translation>删除此布局(&amp;D)</translation>
    </message>
    <message>
        <source>&amp;Reset This Layout</source>
        <translation>重置此布局(&amp;R)</translation>
    </message>
</context>
<context>
    <name>Linker</name>
    <message>
        <source>Linked</source>
        <translation>链接后</translation>
    </message>
    <message>
        <source>Relocations</source>
        <translation>重定位项</translation>
    </message>
    <message>
        <source>Addresses</source>
        <translation>地址</translation>
    </message>
    <message>
        <source>lower</source>
        <translation>低位</translation>
    </message>
    <message>
        <source>upper</source>
        <translation>高位</translation>
    </message>
    <message>
        <source>Field</source>
        <translation>字段</translation>
    </message>
    <message>
        <source>Chunk: bit</source>
        <translation>指令块：位</translation>
    </message>
    <message>
        <source>Before</source>
        <translation>链接前</translation>
    </message>
    <message>
        <source>After</source>
        <translation>链接后</translation>
    </message>
    <message>
        <source>address, as 0x80001000</source>
        <translation>地址，如 0x80001000</translation>
    </message>
    <message>
        <source>empty: needs no address</source>
        <translation>为空，无需地址</translation>
    </message>
    <message>
        <source>Address of {0}</source>
        <translation>{0} 的地址</translation>
    </message>
    <message>
        <source>{0}, {1:,} B</source>
        <translation>{0}，{1:,} B</translation>
    </message>
    <message>
        <source>{0}, parameters</source>
        <translation>{0}，参数</translation>
    </message>
    <message>
        <source>{0}, chunk {1}</source>
        <translation>{0}，指令块 {1}</translation>
    </message>
    <message>
        <source>▲ &apos;{0}&apos; is not a 64-bit address</source>
        <translation>▲ “{0}”不是 64 位地址</translation>
    </message>
</context>
<context>
    <name>LogView</name>
    <message>
        <source>[{0} lines came too fast and are left out]</source>
        <translation>[输出过快，已省略 {0} 行]</translation>
    </message>
</context>
<context>
    <name>LooseNotice</name>
    <message>
        <source>Without a project, candidates are kept in Ruyi&apos;s own folder.</source>
        <translation>没有工程时，待测模型保存在 Ruyi 自己的文件夹中。</translation>
    </message>
    <message>
        <source>Make a Project…</source>
        <translation>创建工程…</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>关闭提示</translation>
    </message>
</context>
<context>
    <name>MainWindow</name>
    <message>
        <source>Toolbar</source>
        <translation>工具栏</translation>
    </message>
    <message>
        <source>Command &amp;Palette…</source>
        <translation>命令面板(&amp;P)…</translation>
    </message>
    <message>
        <source>&amp;Keyboard Shortcuts</source>
        <translation>键盘快捷键(&amp;K)</translation>
    </message>
    <message>
        <source>{0} (settings not saved)</source>
        <translation>{0}（设置未保存）</translation>
    </message>
    <message>
        <source>{0} (out of date)</source>
        <translation>{0}（已过期）</translation>
    </message>
</context>
<context>
    <name>Manual</name>
    <message>
        <source>Ruyi Manual</source>
        <translation>Ruyi 手册</translation>
    </message>
    <message>
        <source>Search the manual</source>
        <translation>搜索手册</translation>
    </message>
    <message>
        <source>Contents</source>
        <translation>目录</translation>
    </message>
    <message>
        <source>Back</source>
        <translation>后退</translation>
    </message>
</context>
<context>
    <name>Memory</name>
    <message>
        <source>Export with Best Memory &amp;Plan…</source>
        <translation>按最优内存规划导出(&amp;P)…</translation>
    </message>
    <message>
        <source>Export as C A&amp;rray…</source>
        <translation>导出为 C 数组(&amp;R)…</translation>
    </message>
    <message>
        <source>Export Op Resol&amp;ver…</source>
        <translation>导出 Op Resolver(&amp;V)…</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
</context>
<context>
    <name>MemoryPanel</name>
    <message>
        <source>Plan</source>
        <translation>规划</translation>
    </message>
    <message>
        <source>Export Best…</source>
        <translation>导出最优规划…</translation>
    </message>
    <message>
        <source>Buffers</source>
        <translation>缓冲区</translation>
    </message>
    <message>
        <source>Buffer</source>
        <translation>缓冲区</translation>
    </message>
    <message>
        <source>Kind</source>
        <translation>种类</translation>
    </message>
    <message>
        <source>Bytes</source>
        <translation>字节</translation>
    </message>
    <message>
        <source>Offset</source>
        <translation>偏移</translation>
    </message>
    <message>
        <source>From</source>
        <translation>起始</translation>
    </message>
    <message>
        <source>Until</source>
        <translation>结束</translation>
    </message>
    <message>
        <source>Open a model to see how TFLite Micro would lay out its tensors.</source>
        <translation>打开模型，查看 TFLite Micro 将如何安排其张量的内存。</translation>
    </message>
    <message>
        <source>This is a build for NNIE, which has no TFLite Micro arena.

Performance estimates its DDR traffic. Open a .wk to see the buffers that HiSilicon&apos;s mapper laid out.</source>
        <translation>这是面向 NNIE 的转换结果，没有 TFLite Micro 的 Arena。

“性能”面板可估算其 DDR 流量。打开 .wk 可查看海思 mapper 安排的缓冲区。</translation>
    </message>
    <message>
        <source>Planning…</source>
        <translation>正在规划…</translation>
    </message>
    <message>
        <source>Planning memory</source>
        <translation>正在规划内存</translation>
    </message>
    <message>
        <source>This model keeps nothing in an arena.</source>
        <translation>该模型不使用 Arena。</translation>
    </message>
    <message>
        <source>File&apos;s plan: {0:,} B</source>
        <translation>文件中的规划：{0:,} B</translation>
    </message>
    <message>
        <source>Greedy plan: {0:,} B</source>
        <translation>贪心规划：{0:,} B</translation>
    </message>
    <message>
        <source>Best plan: {0:,} B</source>
        <translation>最优规划：{0:,} B</translation>
    </message>
    <message>
        <source> (and {0} more)</source>
        <translation>（另有 {0} 项）</translation>
    </message>
    <message>
        <source>Estimates: tail {0:,} B, whole arena {1:,} B</source>
        <translation>估算：尾部 {0:,} B，整个 Arena {1:,} B</translation>
    </message>
</context>
<context>
    <name>Minimap</name>
    <message>
        <source>Minimap</source>
        <translation>缩略图</translation>
    </message>
</context>
<context>
    <name>ModelsPage</name>
    <message>
        <source>The first model is quantized already. Give the float one that it was made from.</source>
        <translation>第一个模型已经量化。请提供生成它的浮点模型。</translation>
    </message>
    <message>
        <source>{0}: {1} ops, input {2}.</source>
        <translation>{0}：{1} 个算子，输入 {2}。</translation>
    </message>
</context>
<context>
    <name>Navigation</name>
    <message>
        <source>Panels</source>
        <translation>面板</translation>
    </message>
    <message>
        <source>Open another panel</source>
        <translation>打开其他面板</translation>
    </message>
    <message>
        <source>&amp;Next Panel</source>
        <translation>下一个面板(&amp;N)</translation>
    </message>
    <message>
        <source>Previous Panel</source>
        <translation>上一个面板</translation>
    </message>
    <message>
        <source>Next &amp;Tab</source>
        <translation>下一个标签页(&amp;T)</translation>
    </message>
    <message>
        <source>Previous Tab</source>
        <translation>上一个标签页</translation>
    </message>
    <message>
        <source>&amp;Maximise Panel</source>
        <translation>最大化面板(&amp;M)</translation>
    </message>
    <message>
        <source>&amp;Manual</source>
        <translation>手册(&amp;M)</translation>
    </message>
    <message>
        <source>&amp;Tutorial</source>
        <translation>教程(&amp;T)</translation>
    </message>
    <message>
        <source>Help on This &amp;Panel</source>
        <translation>此面板的帮助(&amp;P)</translation>
    </message>
    <message>
        <source>&amp;Close Panel</source>
        <translation>关闭面板(&amp;C)</translation>
    </message>
    <message>
        <source>Re&amp;arrange Panels</source>
        <translation>调整面板位置(&amp;A)</translation>
    </message>
    <message>
        <source>&amp;Restore</source>
        <translation>还原(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Maximise</source>
        <translation>最大化(&amp;M)</translation>
    </message>
    <message>
        <source>&amp;Help</source>
        <translation>帮助(&amp;H)</translation>
    </message>
    <message>
        <source>&amp;Close</source>
        <translation>关闭(&amp;C)</translation>
    </message>
    <message>
        <source>&amp;Float</source>
        <translation>浮动(&amp;F)</translation>
    </message>
</context>
<context>
    <name>Node</name>
    <message>
        <source>Constant</source>
        <translation>常量</translation>
    </message>
    <message>
        <source>Bias</source>
        <translation>偏置</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
</context>
<context>
    <name>NodePanel</name>
    <message>
        <source>Property</source>
        <translation>属性</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>值</translation>
    </message>
    <message>
        <source>Node</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Select a layer to see its properties.</source>
        <translation>选择一层以查看其属性。</translation>
    </message>
    <message>
        <source>Tensor</source>
        <translation>张量</translation>
    </message>
    <message>
        <source>Shape</source>
        <translation>形状</translation>
    </message>
    <message>
        <source>Reads from</source>
        <translation>上游</translation>
    </message>
    <message>
        <source>Read by</source>
        <translation>下游</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>In the reference</source>
        <translation>参考模型中</translation>
    </message>
    <message>
        <source>Op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>Part of</source>
        <translation>所属层</translation>
    </message>
    <message>
        <source>no counterpart in the reference</source>
        <translation>参考模型中没有对应项</translation>
    </message>
    <message>
        <source>not in the dump</source>
        <translation>不在 Dump 中</translation>
    </message>
    <message>
        <source>compared at the end of its layer</source>
        <translation>在所属层的末端比较</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>{0} isolated, {1} cumulative</source>
        <translation>单层 {0}，累积 {1}</translation>
    </message>
    <message>
        <source>{1} cumulative</source>
        <translation>累积 {1}</translation>
    </message>
    <message>
        <source>Trouble</source>
        <translation>异常</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Full name</source>
        <translation>全名</translation>
    </message>
    <message>
        <source>Folded in</source>
        <translation>已融合</translation>
    </message>
    <message>
        <source>Stands for</source>
        <translation>对应原层</translation>
    </message>
    <message>
        <source>MACs</source>
        <translation>MAC 数</translation>
    </message>
    <message>
        <source>Parameters</source>
        <translation>参数量</translation>
    </message>
</context>
<context>
    <name>NoticeBar</name>
    <message>
        <source>Dismiss</source>
        <translation>关闭提示</translation>
    </message>
</context>
<context>
    <name>Notices</name>
    <message>
        <source>Subgraph</source>
        <translation>子图</translation>
    </message>
    <message>
        <source>Step Out</source>
        <translation>跳出</translation>
    </message>
    <message>
        <source>Discard Edits</source>
        <translation>放弃修改</translation>
    </message>
    <message>
        <source>Running on edited values of {0}.</source>
        <translation>正在使用 {0} 修改后的值运行。</translation>
    </message>
    <message>
        <source>The uncompiled model&apos;s layers stand in for the compiled op: these are not the device&apos;s values.</source>
        <translation>以孪生模型的各层代替已编译的算子：这些不是设备上的实际值。</translation>
    </message>
    <message>
        <source>1 call</source>
        <translation>调用 1 次</translation>
    </message>
    <message>
        <source>{0} calls</source>
        <translation>调用 {0} 次</translation>
    </message>
    <message>
        <source>not run</source>
        <translation>未运行</translation>
    </message>
    <message>
        <source>Inside {0}</source>
        <translation>位于 {0} 内部</translation>
    </message>
</context>
<context>
    <name>OpenFiles</name>
    <message>
        <source>Try Again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Save As…</source>
        <translation>另存为…</translation>
    </message>
    <message>
        <source>Save as UTF-8</source>
        <translation>以 UTF-8 保存</translation>
    </message>
    <message>
        <source>Not saved. {0} {1}</source>
        <translation>未保存。{0} {1}</translation>
    </message>
    <message>
        <source>Save As</source>
        <translation>另存为</translation>
    </message>
    <message>
        <source>It cannot be reloaded. {0}</source>
        <translation>无法重新加载。{0}</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>The file is no longer on disk.</source>
        <translation>该文件已不在磁盘上。</translation>
    </message>
    <message>
        <source>Reload</source>
        <translation>重新加载</translation>
    </message>
    <message>
        <source>Overwrite</source>
        <translation>覆盖</translation>
    </message>
    <message>
        <source>The file has changed on disk, and your edits are not saved.</source>
        <translation>磁盘上的文件已更改，而你的修改尚未保存。</translation>
    </message>
    <message>
        <source>Save your changes to these files?</source>
        <translation>是否保存对这些文件的修改？</translation>
    </message>
    <message>
        <source>Save your changes?</source>
        <translation>是否保存修改？</translation>
    </message>
    <message>
        <source>Unsaved Changes</source>
        <translation>未保存的修改</translation>
    </message>
</context>
<context>
    <name>OutliersTab</name>
    <message>
        <source>Outliers</source>
        <translation>离群值</translation>
    </message>
    <message>
        <source>Its magnitude over the largest in the median channel.</source>
        <translation>其幅值与中位通道最大幅值之比。</translation>
    </message>
    <message>
        <source>Channel</source>
        <translation>通道</translation>
    </message>
    <message>
        <source>Token</source>
        <translation>词元</translation>
    </message>
    <message>
        <source>Peak</source>
        <translation>峰值</translation>
    </message>
    <message>
        <source>× median</source>
        <translation>× 中位数</translation>
    </message>
    <message>
        <source>Median channel</source>
        <translation>中位通道</translation>
    </message>
    <message>
        <source>spans ±{0:.3g} steps</source>
        <translation>占 ±{0:.3g} 个量化步长</translation>
    </message>
    <message>
        <source>Channel {0}</source>
        <translation>通道 {0}</translation>
    </message>
</context>
<context>
    <name>OutputPanel</name>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Build &gt; Run Script and Build C Plugins print here.</source>
        <translation>“构建”菜单中“运行脚本”和“构建 C 插件”的输出显示在这里。</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>命令行参数</translation>
    </message>
    <message>
        <source>Clear</source>
        <translation>清空</translation>
    </message>
    <message>
        <source>{0} (running)</source>
        <translation>{0}（运行中）</translation>
    </message>
</context>
<context>
    <name>OverlayMaker</name>
    <message>
        <source>Time on this computer</source>
        <translation>本机耗时</translation>
    </message>
    <message>
        <source>MACs</source>
        <translation>MAC 数</translation>
    </message>
    <message>
        <source>Live arena bytes</source>
        <translation>Arena 占用字节数</translation>
    </message>
    <message>
        <source>Output bytes</source>
        <translation>输出字节数</translation>
    </message>
    <message>
        <source>Weight bytes</source>
        <translation>权重字节数</translation>
    </message>
    <message>
        <source>Segment</source>
        <translation>分段</translation>
    </message>
    <message>
        <source>Measuring the layers</source>
        <translation>正在测量各层</translation>
    </message>
</context>
<context>
    <name>Overlays</name>
    <message>
        <source>empty</source>
        <translation>空</translation>
    </message>
    <message>
        <source>all zero</source>
        <translation>全零</translation>
    </message>
    <message>
        <source>reference all zero</source>
        <translation>参考全零</translation>
    </message>
    <message>
        <source>candidate all zero</source>
        <translation>待测全零</translation>
    </message>
    <message>
        <source>differs</source>
        <translation>不一致</translation>
    </message>
    <message>
        <source>other indices</source>
        <translation>索引不同</translation>
    </message>
    <message>
        <source>exact</source>
        <translation>完全一致</translation>
    </message>
    <message>
        <source>{0} of {1} ch.</source>
        <translation>{0}/{1} 通道</translation>
    </message>
    <message>
        <source>healthy</source>
        <translation>正常</translation>
    </message>
    <message>
        <source>noisy</source>
        <translation>噪声大</translation>
    </message>
    <message>
        <source>wrong</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>below {0:g} dB</source>
        <translation>低于 {0:g} dB</translation>
    </message>
    <message>
        <source>error</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>warning</source>
        <translation>警告</translation>
    </message>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
</context>
<context>
    <name>Overview</name>
    <message>
        <source>Sound</source>
        <translation>正常</translation>
    </message>
    <message>
        <source>Degraded</source>
        <translation>有损</translation>
    </message>
    <message>
        <source>Broken</source>
        <translation>损坏</translation>
    </message>
    <message>
        <source>Inconclusive</source>
        <translation>无法判断</translation>
    </message>
    <message>
        <source>Cannot run</source>
        <translation>无法运行</translation>
    </message>
    <message>
        <source>Board differs</source>
        <translation>板端不一致</translation>
    </message>
    <message>
        <source>The share of the result that is lost, or else an SQNR or a cosine.</source>
        <translation>结果损失的比例；或为 SQNR、余弦相似度。</translation>
    </message>
    <message>
        <source>The smallest arena in which TFLite Micro runs it, estimated.</source>
        <translation>TFLite Micro 运行它所需的最小 Arena（估算）。</translation>
    </message>
    <message>
        <source>On its NNIE chip, estimated.</source>
        <translation>在其 NNIE 芯片上的估算耗时。</translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>What changed</source>
        <translation>改动内容</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Size</source>
        <translation>大小</translation>
    </message>
    <message>
        <source>Arena</source>
        <translation>Arena</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>耗时</translation>
    </message>
    <message>
        <source>Candidates</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>Your file</source>
        <translation>你的文件</translation>
    </message>
    <message>
        <source>{0}; from {1}</source>
        <translation>{0}；源自 {1}</translation>
    </message>
    <message>
        <source>Measuring the candidates</source>
        <translation>正在测量各待测模型</translation>
    </message>
</context>
<context>
    <name>OverviewPanel</name>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Where the loss arises</source>
        <translation>损失产生的位置</translation>
    </message>
    <message>
        <source>Open a float model and its quantized form, with some samples.</source>
        <translation>请打开浮点模型及其量化模型，并提供一些样本。</translation>
    </message>
    <message>
        <source>Worst samples</source>
        <translation>最差的样本</translation>
    </message>
    <message>
        <source>Candidates</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>So far, {0:,} of {1:,} samples.</source>
        <translation>目前已完成 {0:,} / {1:,} 个样本。</translation>
    </message>
    <message>
        <source>On {0:,} of {1:,} samples.</source>
        <translation>基于 {0:,} / {1:,} 个样本。</translation>
    </message>
    <message>
        <source>The application must follow this: {0}.</source>
        <translation>应用程序必须随之修改：{0}。</translation>
    </message>
    <message>
        <source>There is no result.</source>
        <translation>没有结果。</translation>
    </message>
    <message>
        <source>There is no candidate yet.</source>
        <translation>还没有待测模型。</translation>
    </message>
    <message>
        <source>Mapping…</source>
        <translation>正在转换…</translation>
    </message>
    <message>
        <source>There are no samples yet.</source>
        <translation>还没有样本。</translation>
    </message>
    <message>
        <source>Judging the result…</source>
        <translation>正在评判结果…</translation>
    </message>
    <message>
        <source>95% interval: {0} to {1}.</source>
        <translation>95% 置信区间：{0} 至 {1}。</translation>
    </message>
    <message>
        <source>Add Samples…</source>
        <translation>添加样本…</translation>
    </message>
    <message>
        <source>Typical samples let Ruyi tell.</source>
        <translation>有了典型样本，Ruyi 才能判断。</translation>
    </message>
    <message>
        <source>Show Problems</source>
        <translation>显示问题</translation>
    </message>
    <message>
        <source>A warning says how to settle it.</source>
        <translation>一条警告说明了如何消除疑问。</translation>
    </message>
    <message>
        <source>Set Scaling…</source>
        <translation>设置缩放…</translation>
    </message>
    <message>
        <source>The training code has the mean and the scale.</source>
        <translation>均值和缩放系数可在训练代码中找到。</translation>
    </message>
    <message>
        <source>Choose Task…</source>
        <translation>选择任务…</translation>
    </message>
    <message>
        <source>Map</source>
        <translation>转换</translation>
    </message>
    <message>
        <source>Map quantizes the reference.</source>
        <translation>转换会量化参考模型。</translation>
    </message>
    <message>
        <source>Diagnose</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>Diagnose looks for causes.</source>
        <translation>诊断会查找原因。</translation>
    </message>
    <message>
        <source>Fix</source>
        <translation>修复</translation>
    </message>
    <message>
        <source>Fix saves a repaired candidate.</source>
        <translation>修复会保存一个修好的待测模型。</translation>
    </message>
    <message>
        <source>Tune</source>
        <translation>调优</translation>
    </message>
    <message>
        <source>Tune searches for a better quantization.</source>
        <translation>调优会搜索更好的量化方案。</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Try it on new samples too.</source>
        <translation>请再用新的样本验证。</translation>
    </message>
    <message>
        <source>Show Diagnosis</source>
        <translation>显示诊断</translation>
    </message>
    <message>
        <source>Looking…</source>
        <translation>正在查找…</translation>
    </message>
    <message>
        <source>No layer stands out.</source>
        <translation>没有特别突出的层。</translation>
    </message>
</context>
<context>
    <name>Page</name>
    <message>
        <source>Line (1 to {0}):</source>
        <translation>行号（1 至 {0}）：</translation>
    </message>
    <message>
        <source>Go to Line</source>
        <translation>转到行</translation>
    </message>
</context>
<context>
    <name>Palette</name>
    <message>
        <source>Type a command, a layer, a sample or a file</source>
        <translation>输入命令、层、样本或文件</translation>
    </message>
    <message>
        <source>Search</source>
        <translation>搜索</translation>
    </message>
    <message>
        <source>Matches</source>
        <translation>匹配项</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Sample</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Project file</source>
        <translation>工程文件</translation>
    </message>
    <message>
        <source>Up and Down choose, Enter goes, Esc closes.</source>
        <translation>↑↓ 选择，Enter 确定，Esc 关闭。</translation>
    </message>
    <message>
        <source>No match.</source>
        <translation>无匹配项。</translation>
    </message>
    <message>
        <source>That is not possible just now.</source>
        <translation>当前无法执行此操作。</translation>
    </message>
</context>
<context>
    <name>Panel</name>
    <message>
        <source>Still the previous sample</source>
        <translation>仍是上一个样本</translation>
    </message>
</context>
<context>
    <name>Panels</name>
    <message>
        <source>Board</source>
        <translation>板端</translation>
    </message>
    <message>
        <source>Compiled Model</source>
        <translation>已编译模型</translation>
    </message>
    <message>
        <source>Raw Picture</source>
        <translation>原始图像</translation>
    </message>
    <message>
        <source>Import</source>
        <translation>导入</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Console</source>
        <translation>控制台</translation>
    </message>
    <message>
        <source>Breakpoints</source>
        <translation>断点</translation>
    </message>
    <message>
        <source>Watches</source>
        <translation>监视</translation>
    </message>
    <message>
        <source>Diff</source>
        <translation>模型差异</translation>
    </message>
    <message>
        <source>Editor</source>
        <translation>编辑器</translation>
    </message>
    <message>
        <source>Performance</source>
        <translation>性能</translation>
    </message>
    <message>
        <source>Graph</source>
        <translation>网络图</translation>
    </message>
    <message>
        <source>Overview</source>
        <translation>概览</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Cost</source>
        <translation>开销</translation>
    </message>
    <message>
        <source>Executable</source>
        <translation>可执行体</translation>
    </message>
    <message>
        <source>Project</source>
        <translation>工程</translation>
    </message>
    <message>
        <source>Layers</source>
        <translation>层列表</translation>
    </message>
    <message>
        <source>Blob</source>
        <translation>Blob</translation>
    </message>
    <message>
        <source>Node</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Comparison</source>
        <translation>比对</translation>
    </message>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Board Files</source>
        <translation>板端文件</translation>
    </message>
    <message>
        <source>Calls</source>
        <translation>调用</translation>
    </message>
    <message>
        <source>History</source>
        <translation>历史</translation>
    </message>
    <message>
        <source>Welcome</source>
        <translation>欢迎</translation>
    </message>
    <message>
        <source>Evaluation</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Box</source>
        <translation>检测框</translation>
    </message>
    <message>
        <source>What-If</source>
        <translation>试验</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Diagnosis</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>Tuning</source>
        <translation>调优</translation>
    </message>
    <message>
        <source>Arithmetic</source>
        <translation>计算过程</translation>
    </message>
</context>
<context>
    <name>PathField</name>
    <message>
        <source>Files…</source>
        <translation>文件…</translation>
    </message>
    <message>
        <source>File…</source>
        <translation>文件…</translation>
    </message>
    <message>
        <source>Folder…</source>
        <translation>文件夹…</translation>
    </message>
</context>
<context>
    <name>Performance</name>
    <message>
        <source>Estimating</source>
        <translation>正在估算</translation>
    </message>
    <message>
        <source>Estimate NNIE &amp;Performance</source>
        <translation>估算 NNIE 性能(&amp;P)</translation>
    </message>
    <message>
        <source>CPU</source>
        <translation>CPU</translation>
    </message>
    <message>
        <source>Estimated time, {0}</source>
        <translation>估算耗时，{0}</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Op</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>MACs</source>
        <translation>MAC 数</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>占比</translation>
    </message>
    <message>
        <source>Weight bytes</source>
        <translation>权重字节数</translation>
    </message>
    <message>
        <source>Output bytes</source>
        <translation>输出字节数</translation>
    </message>
    <message>
        <source>Work by layer</source>
        <translation>各层的工作量</translation>
    </message>
    <message>
        <source>{0:,} MACs, {1:,} bytes of weights</source>
        <translation>{0:,} 次 MAC，权重 {1:,} 字节</translation>
    </message>
</context>
<context>
    <name>PerformancePanel</name>
    <message>
        <source>compute</source>
        <translation>计算</translation>
    </message>
    <message>
        <source>memory</source>
        <translation>访存</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Any processor</source>
        <translation>任意处理器</translation>
    </message>
    <message>
        <source>Segment</source>
        <translation>分段</translation>
    </message>
    <message>
        <source>Show on Graph</source>
        <translation>在网络图上显示</translation>
    </message>
    <message>
        <source>Estimated cost by layer</source>
        <translation>各层估算开销</translation>
    </message>
    <message>
        <source>on the CPU</source>
        <translation>在 CPU 上</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Estimated time on one core</source>
        <translation>单核估算耗时</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>耗时</translation>
    </message>
    <message>
        <source>Cycles</source>
        <translation>周期数</translation>
    </message>
    <message>
        <source>Estimated cycles on one core</source>
        <translation>单核估算周期数</translation>
    </message>
    <message>
        <source>MACs</source>
        <translation>MAC 数</translation>
    </message>
    <message>
        <source>Multiplications, each with its addition</source>
        <translation>乘加运算次数</translation>
    </message>
    <message>
        <source>DDR bytes</source>
        <translation>DDR 字节数</translation>
    </message>
    <message>
        <source>Inputs, weights and outputs</source>
        <translation>输入、权重和输出</translation>
    </message>
    <message>
        <source>Use</source>
        <translation>利用率</translation>
    </message>
    <message>
        <source>Utilisation of the multipliers</source>
        <translation>乘法器的利用率</translation>
    </message>
    <message>
        <source>Bound</source>
        <translation>瓶颈</translation>
    </message>
    <message>
        <source>What the layer spends its time waiting for</source>
        <translation>该层的时间主要耗在何处</translation>
    </message>
    <message>
        <source>Estimating…</source>
        <translation>正在估算…</translation>
    </message>
    <message>
        <source>Estimating</source>
        <translation>正在估算</translation>
    </message>
    <message>
        <source>Open a model to see what its layers cost.</source>
        <translation>打开一个模型以查看各层的开销。</translation>
    </message>
    <message>
        <source>Time is estimated only for NNIE chips.</source>
        <translation>仅对 NNIE 芯片估算耗时。</translation>
    </message>
    <message>
        <source>Whole net</source>
        <translation>整个网络</translation>
    </message>
    <message>
        <source>Segment {0}: {1}</source>
        <translation>分段 {0}：{1}</translation>
    </message>
    <message>
        <source>Estimate: {0}, {1:,.0f} frames/s, {2:.0%} utilisation</source>
        <translation>估算：{0}，{1:,.0f} 帧/秒，利用率 {2:.0%}</translation>
    </message>
    <message>
        <source>Nothing here runs on the engine, so nothing is timed.</source>
        <translation>这里没有在 NNIE 上运行的层，因此不估算耗时。</translation>
    </message>
    <message>
        <source>CPU layers are not timed.</source>
        <translation>不含 CPU 层的耗时。</translation>
    </message>
    <message>
        <source>Estimated, not measured.</source>
        <translation>估算值，非实测。</translation>
    </message>
    <message>
        <source>{0:,} MACs, {1:,} cycles, {2:,} DDR bytes</source>
        <translation>{0:,} 次 MAC，{1:,} 个周期，DDR {2:,} 字节</translation>
    </message>
    <message>
        <source>Time is for one core; the frame rate is for the whole chip, which has {0}.</source>
        <translation>耗时按单核计算；帧率按整颗芯片（{0} 核）计算。</translation>
    </message>
    <message>
        <source>compute-bound</source>
        <translation>计算受限</translation>
    </message>
    <message>
        <source>memory-bound</source>
        <translation>访存受限</translation>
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
        <translation>目标平台</translation>
    </message>
    <message>
        <source>Choosing a target maps the reference for it, and saves the choice.</source>
        <translation>选择目标平台后，会为其转换参考模型，并保存该选择。</translation>
    </message>
    <message>
        <source>Configuration</source>
        <translation>配置</translation>
    </message>
    <message>
        <source>The project&apos;s configurations. Build has more.</source>
        <translation>工程的各个配置。更多操作见“构建”菜单。</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>第 {0} 个，共 {1} 个</translation>
    </message>
    <message>
        <source>Default</source>
        <translation>默认</translation>
    </message>
</context>
<context>
    <name>PortDialog</name>
    <message>
        <source>Read Probe from Serial Port</source>
        <translation>从串口读取探针</translation>
    </message>
    <message>
        <source>&amp;Listen</source>
        <translation>监听(&amp;L)</translation>
    </message>
    <message>
        <source>&amp;Port:</source>
        <translation>端口(&amp;P)：</translation>
    </message>
    <message>
        <source>&amp;Baud rate:</source>
        <translation>波特率(&amp;B)：</translation>
    </message>
    <message>
        <source>Reset the board once Ruyi is listening.</source>
        <translation>Ruyi 开始监听后，请复位开发板。</translation>
    </message>
    <message>
        <source>Listening</source>
        <translation>正在监听</translation>
    </message>
</context>
<context>
    <name>PreprocessingPage</name>
    <message>
        <source>The sample</source>
        <translation>样本原图</translation>
    </message>
    <message>
        <source>What the network sees</source>
        <translation>网络看到的输入</translation>
    </message>
    <message>
        <source>Choose samples to see a preview.</source>
        <translation>选择样本后可预览。</translation>
    </message>
    <message>
        <source>{0} values from {1:.3g} to {2:.3g}.</source>
        <translation>{0} 个值，范围 {1:.3g} 至 {2:.3g}。</translation>
    </message>
    <message>
        <source>▲ The quantized input cannot hold {0:.0%} of them.</source>
        <translation>▲ 其中 {0:.0%} 超出量化输入的表示范围。</translation>
    </message>
    <message>
        <source>These samples are no images, and go in as they are.</source>
        <translation>这些样本不是图像，将原样送入。</translation>
    </message>
    <message>
        <source>Blue comes first, so red and blue look swapped here.</source>
        <translation>蓝色通道在前，所以这里红蓝看起来是互换的。</translation>
    </message>
</context>
<context>
    <name>ProblemsPanel</name>
    <message>
        <source>Error</source>
        <translation>误差</translation>
    </message>
    <message>
        <source>Warning</source>
        <translation>警告</translation>
    </message>
    <message>
        <source>Note</source>
        <translation>提示</translation>
    </message>
    <message>
        <source>Severity</source>
        <translation>级别</translation>
    </message>
    <message>
        <source>Problem</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Where</source>
        <translation>位置</translation>
    </message>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Details</source>
        <translation>详细信息</translation>
    </message>
    <message>
        <source>No problems. What opening, Map and Run find is listed here.</source>
        <translation>没有问题。打开、转换和运行时发现的问题会列在这里。</translation>
    </message>
    <message>
        <source>Double-click or press Enter to open the file.</source>
        <translation>双击或按 Enter 打开文件。</translation>
    </message>
    <message>
        <source>Double-click or press Enter to locate it.</source>
        <translation>双击或按 Enter 定位文件。</translation>
    </message>
</context>
<context>
    <name>Program</name>
    <message>
        <source>B&amp;uild and Run</source>
        <translation>构建并运行(&amp;U)</translation>
    </message>
    <message>
        <source>Export Firmware Pr&amp;obe…</source>
        <translation>导出固件探针(&amp;O)…</translation>
    </message>
    <message>
        <source>Export as Ca&amp;ffe for NNIE…</source>
        <translation>导出为 NNIE 用的 Caffe(&amp;F)…</translation>
    </message>
    <message>
        <source>Export &amp;Marked Prototxt…</source>
        <translation>导出已标记的 Prototxt(&amp;M)…</translation>
    </message>
    <message>
        <source>Export Simulator C &amp;Library…</source>
        <translation>导出仿真 C 库(&amp;L)…</translation>
    </message>
    <message>
        <source>Compare with Probe &amp;Log…</source>
        <translation>与探针日志比较(&amp;L)…</translation>
    </message>
    <message>
        <source>Read Probe from &amp;Serial Port…</source>
        <translation>从串口读取探针(&amp;S)…</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>Reading the log</source>
        <translation>正在读取日志</translation>
    </message>
    <message>
        <source>Logs (*.log *.txt);;All files (*)</source>
        <translation>日志 (*.log *.txt);;所有文件 (*)</translation>
    </message>
    <message>
        <source>The Probe&apos;s Log</source>
        <translation>探针日志</translation>
    </message>
</context>
<context>
    <name>ProgramRunner</name>
    <message>
        <source>Building {0}</source>
        <translation>正在构建 {0}</translation>
    </message>
    <message>
        <source>Building</source>
        <translation>正在构建</translation>
    </message>
    <message>
        <source>Opening</source>
        <translation>正在打开</translation>
    </message>
    <message>
        <source>The build failed.</source>
        <translation>构建失败。</translation>
    </message>
</context>
<context>
    <name>ProjectCommands</name>
    <message>
        <source>&amp;New Project…</source>
        <translation>新建工程(&amp;N)…</translation>
    </message>
    <message>
        <source>Open &amp;Project…</source>
        <translation>打开工程(&amp;P)…</translation>
    </message>
    <message>
        <source>&amp;Open Files…</source>
        <translation>打开文件(&amp;O)…</translation>
    </message>
    <message>
        <source>Project Se&amp;ttings…</source>
        <translation>工程设置(&amp;T)…</translation>
    </message>
    <message>
        <source>C&amp;hoose Samples…</source>
        <translation>选择样本(&amp;H)…</translation>
    </message>
    <message>
        <source>A&amp;dd Samples…</source>
        <translation>添加样本(&amp;D)…</translation>
    </message>
    <message>
        <source>Input Si&amp;zes…</source>
        <translation>输入尺寸(&amp;Z)…</translation>
    </message>
    <message>
        <source>Si&amp;gnature…</source>
        <translation>签名(&amp;G)…</translation>
    </message>
    <message>
        <source>Ma&amp;ke a Project of These Files…</source>
        <translation>用这些文件创建工程(&amp;K)…</translation>
    </message>
    <message>
        <source>&amp;Reload</source>
        <translation>重新加载(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Close Project</source>
        <translation>关闭工程(&amp;C)</translation>
    </message>
    <message>
        <source>&amp;New Configuration…</source>
        <translation>新建配置(&amp;N)…</translation>
    </message>
    <message>
        <source>&amp;Delete This Configuration…</source>
        <translation>删除此配置(&amp;D)…</translation>
    </message>
    <message>
        <source>Default</source>
        <translation>默认</translation>
    </message>
    <message>
        <source>It starts as the default. Choose a target, or change its settings.

Name:</source>
        <translation>新配置起初与默认配置相同，之后可选择目标平台或更改设置。

名称：</translation>
    </message>
    <message>
        <source>New Configuration</source>
        <translation>新建配置</translation>
    </message>
    <message>
        <source>Delete “{0}” and its settings from the project file?</source>
        <translation>是否从工程文件中删除“{0}”及其设置？</translation>
    </message>
    <message>
        <source>&amp;Delete</source>
        <translation>删除(&amp;D)</translation>
    </message>
    <message>
        <source>Delete Configuration</source>
        <translation>删除配置</translation>
    </message>
    <message>
        <source>Open Project</source>
        <translation>打开工程</translation>
    </message>
    <message>
        <source>All files (*);;Models and projects ({0})</source>
        <translation>所有文件 (*);;模型和工程 ({0})</translation>
    </message>
    <message>
        <source>Open Models and Samples</source>
        <translation>打开模型和样本</translation>
    </message>
    <message>
        <source>Choose Samples</source>
        <translation>选择样本</translation>
    </message>
</context>
<context>
    <name>ProjectForm</name>
    <message>
        <source>Models ({0});;All files (*)</source>
        <translation>模型 ({0});;所有文件 (*)</translation>
    </message>
    <message>
        <source>All files (*)</source>
        <translation>所有文件 (*)</translation>
    </message>
    <message>
        <source>F&amp;loat model</source>
        <translation>浮点模型(&amp;L)</translation>
    </message>
    <message>
        <source>None: Ruyi quantizes the float model</source>
        <translation>留空：由 Ruyi 量化浮点模型</translation>
    </message>
    <message>
        <source>Your converter&apos;s result, or a folder of dumps from it.</source>
        <translation>转换工具生成的模型，或其 Dump 文件夹。</translation>
    </message>
    <message>
        <source>&amp;Quantized model</source>
        <translation>量化模型(&amp;Q)</translation>
    </message>
    <message>
        <source>For Caffe, if not named like the prototxt</source>
        <translation>用于 Caffe，与 prototxt 不同名时填写</translation>
    </message>
    <message>
        <source>&amp;Weights</source>
        <translation>权重(&amp;W)</translation>
    </message>
    <message>
        <source>Optional: class names, one a line</source>
        <translation>可选：类别名称，每行一个</translation>
    </message>
    <message>
        <source>L&amp;abels</source>
        <translation>标签(&amp;A)</translation>
    </message>
    <message>
        <source>Ruyi&apos;s interpreter</source>
        <translation>Ruyi 的解释器</translation>
    </message>
    <message>
        <source>Float model&apos;s &amp;runner</source>
        <translation>浮点模型的运行器(&amp;R)</translation>
    </message>
    <message>
        <source>Quantized model&apos;s r&amp;unner</source>
        <translation>量化模型的运行器(&amp;U)</translation>
    </message>
    <message>
        <source>&amp;Project name</source>
        <translation>工程名称(&amp;P)</translation>
    </message>
    <message>
        <source>&amp;Samples</source>
        <translation>样本(&amp;S)</translation>
    </message>
    <message>
        <source>None: the calibration samples</source>
        <translation>留空：使用校准样本</translation>
    </message>
    <message>
        <source>20 to 50 typical inputs, from which quantizing takes each layer&apos;s range.</source>
        <translation>20 到 50 个典型输入，量化时据此确定各层的范围。</translation>
    </message>
    <message>
        <source>&amp;Calibration</source>
        <translation>校准集(&amp;C)</translation>
    </message>
    <message>
        <source>None: the samples</source>
        <translation>留空：使用样本</translation>
    </message>
    <message>
        <source>&amp;Target</source>
        <translation>目标平台(&amp;T)</translation>
    </message>
    <message>
        <source>Default: {0}</source>
        <translation>默认：{0}</translation>
    </message>
    <message>
        <source>&amp;Range method</source>
        <translation>校准方法(&amp;R)</translation>
    </message>
    <message>
        <source>Optional, for NNIE targets</source>
        <translation>可选，用于 NNIE 平台</translation>
    </message>
    <message>
        <source>&amp;Mapper .cfg</source>
        <translation>Mapper .cfg(&amp;M)</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Classes</source>
        <translation>类别</translation>
    </message>
    <message>
        <source>Several labels at once</source>
        <translation>多标签</translation>
    </message>
    <message>
        <source>Boxes</source>
        <translation>检测框</translation>
    </message>
    <message>
        <source>Masks</source>
        <translation>掩码</translation>
    </message>
    <message>
        <source>Keypoints</source>
        <translation>关键点</translation>
    </message>
    <message>
        <source>Embedding</source>
        <translation>嵌入向量</translation>
    </message>
    <message>
        <source>Text or speech (CTC)</source>
        <translation>文本或语音（CTC）</translation>
    </message>
    <message>
        <source>Signal</source>
        <translation>信号</translation>
    </message>
    <message>
        <source>Tas&amp;k</source>
        <translation>任务(&amp;K)</translation>
    </message>
    <message>
        <source>Automatic: tflite-int8, onnx-int8 beside a quantized .onnx, or hi3559a with a .cfg</source>
        <translation>自动：tflite-int8；待测模型为 .onnx 时为 onnx-int8；有 .cfg 时为 hi3559a</translation>
    </message>
    <message>
        <source>Where one scale would ruin the result</source>
        <translation>当单一缩放系数会破坏结果时</translation>
    </message>
    <message>
        <source>Never</source>
        <translation>从不</translation>
    </message>
    <message>
        <source>&amp;Keep fragile parts wider</source>
        <translation>为脆弱部分保留更高精度(&amp;K)</translation>
    </message>
    <message>
        <source>Unsigned</source>
        <translation>无符号</translation>
    </message>
    <message>
        <source>Signed</source>
        <translation>有符号</translation>
    </message>
    <message>
        <source>Symmetric</source>
        <translation>对称</translation>
    </message>
    <message>
        <source>ONNX &amp;activations</source>
        <translation>ONNX 激活值(&amp;A)</translation>
    </message>
    <message>
        <source>Any</source>
        <translation>不限</translation>
    </message>
    <message>
        <source>Powers of two</source>
        <translation>2 的幂</translation>
    </message>
    <message>
        <source>ONNX sca&amp;les</source>
        <translation>ONNX 缩放系数(&amp;L)</translation>
    </message>
    <message>
        <source>Of lists, labels and other text files. Choose one if names come out garbled.</source>
        <translation>用于列表、标签等文本文件。名称出现乱码时请指定。</translation>
    </message>
    <message>
        <source>Text &amp;encoding</source>
        <translation>文本编码(&amp;E)</translation>
    </message>
    <message>
        <source>0 to 1</source>
        <translation>0 至 1</translation>
    </message>
    <message>
        <source>-1 to 1</source>
        <translation>-1 至 1</translation>
    </message>
    <message>
        <source>0 to 255</source>
        <translation>0 至 255</translation>
    </message>
    <message>
        <source>ImageNet, as in PyTorch</source>
        <translation>ImageNet（PyTorch 方式）</translation>
    </message>
    <message>
        <source>ImageNet, as in Caffe</source>
        <translation>ImageNet（Caffe 方式）</translation>
    </message>
    <message>
        <source>Other</source>
        <translation>其他</translation>
    </message>
    <message>
        <source>&amp;Values</source>
        <translation>取值范围(&amp;V)</translation>
    </message>
    <message>
        <source>&amp;Mean</source>
        <translation>均值(&amp;M)</translation>
    </message>
    <message>
        <source>&amp;Scale</source>
        <translation>缩放系数(&amp;S)</translation>
    </message>
    <message>
        <source>value = (pixel - mean) × scale</source>
        <translation>输入值 = (像素 - 均值) × 缩放系数</translation>
    </message>
    <message>
        <source>C&amp;hannels</source>
        <translation>通道顺序(&amp;H)</translation>
    </message>
    <message>
        <source>Stretch</source>
        <translation>拉伸</translation>
    </message>
    <message>
        <source>Letterbox</source>
        <translation>等比缩放并填充</translation>
    </message>
    <message>
        <source>Crop the centre</source>
        <translation>中心裁剪</translation>
    </message>
    <message>
        <source>&amp;Resize</source>
        <translation>缩放方式(&amp;R)</translation>
    </message>
    <message>
        <source>Audio samples, or rows of a recording, from one frame to the next.</source>
        <translation>相邻两帧之间的音频采样点数，或记录的行数。</translation>
    </message>
    <message>
        <source>&amp;Hop</source>
        <translation>帧移(&amp;H)</translation>
    </message>
    <message>
        <source>Sample &amp;rate</source>
        <translation>采样率(&amp;R)</translation>
    </message>
    <message>
        <source>The waveform</source>
        <translation>波形</translation>
    </message>
    <message>
        <source>TFLite Micro&apos;s audio frontend</source>
        <translation>TFLite Micro 的音频前端</translation>
    </message>
    <message>
        <source>Whisper&apos;s spectrogram</source>
        <translation>Whisper 的频谱</translation>
    </message>
    <message>
        <source>&amp;Features</source>
        <translation>特征(&amp;F)</translation>
    </message>
    <message>
        <source>As a sequence, carrying state</source>
        <translation>按序列运行并传递状态</translation>
    </message>
    <message>
        <source>Each from fresh state</source>
        <translation>每个样本从初始状态开始</translation>
    </message>
    <message>
        <source>Run the &amp;samples</source>
        <translation>样本运行方式(&amp;S)</translation>
    </message>
    <message>
        <source>Output = input, as in hn = h; cn = c</source>
        <translation>输出 = 输入，例如 hn = h; cn = c</translation>
    </message>
    <message>
        <source>S&amp;tate</source>
        <translation>状态(&amp;T)</translation>
    </message>
    <message>
        <source>Input = value, as in sr = 16000</source>
        <translation>输入 = 值，例如 sr = 16000</translation>
    </message>
    <message>
        <source>Fixed &amp;inputs</source>
        <translation>固定输入(&amp;I)</translation>
    </message>
    <message>
        <source>The decoder&apos;s own</source>
        <translation>解码器的默认值</translation>
    </message>
    <message>
        <source>&amp;Decoder</source>
        <translation>解码器(&amp;D)</translation>
    </message>
    <message>
        <source>For each output: [[[w, h], …], …]</source>
        <translation>每个输出一组：[[[w, h], …], …]</translation>
    </message>
    <message>
        <source>&amp;Anchors</source>
        <translation>锚框(&amp;A)</translation>
    </message>
    <message>
        <source>Lowest &amp;score</source>
        <translation>得分阈值(&amp;S)</translation>
    </message>
    <message>
        <source>Optional</source>
        <translation>可选</translation>
    </message>
    <message>
        <source>What you look at: images, a data set, sound, arrays, tables, or a list of them.</source>
        <translation>要查看的内容：图像、数据集、音频、数组、表格，或它们的列表。</translation>
    </message>
    <message>
        <source>&amp;Truth</source>
        <translation>真值(&amp;T)</translation>
    </message>
</context>
<context>
    <name>ProjectPanel</name>
    <message>
        <source>Project</source>
        <translation>工程</translation>
    </message>
    <message>
        <source>Nothing is open.

File &gt; Open Project, or drop files here.</source>
        <translation>尚未打开任何内容。

请使用“文件 &gt; 打开工程”，或将文件拖到此处。</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Weights of the reference</source>
        <translation>参考模型的权重</translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation>待测模型</translation>
    </message>
    <message>
        <source>Dumps from the board</source>
        <translation>板端 Dump</translation>
    </message>
    <message>
        <source>Another candidate. Click to use it.</source>
        <translation>另一个待测模型。单击即可使用。</translation>
    </message>
    <message>
        <source>Configurations</source>
        <translation>配置</translation>
    </message>
    <message>
        <source>Default</source>
        <translation>默认</translation>
    </message>
    <message>
        <source>Double-click to use it.</source>
        <translation>双击以使用。</translation>
    </message>
    <message>
        <source>Files</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Other Files</source>
        <translation>其他文件</translation>
    </message>
    <message>
        <source>Samples ({0})</source>
        <translation>样本（{0}）</translation>
    </message>
    <message>
        <source>Add samples…</source>
        <translation>添加样本…</translation>
    </message>
    <message>
        <source>Missing. Double-click to locate it.</source>
        <translation>文件缺失。双击以定位。</translation>
    </message>
    <message>
        <source>Changed on disk since the results were made.</source>
        <translation>生成结果之后，磁盘上的文件已更改。</translation>
    </message>
    <message>
        <source>&amp;Open</source>
        <translation>打开(&amp;O)</translation>
    </message>
    <message>
        <source>Show in &amp;Folder</source>
        <translation>在文件夹中显示(&amp;F)</translation>
    </message>
    <message>
        <source>Copy &amp;Path</source>
        <translation>复制路径(&amp;P)</translation>
    </message>
</context>
<context>
    <name>ProjectWizard</name>
    <message>
        <source>New Project</source>
        <translation>新建工程</translation>
    </message>
    <message>
        <source>Where ruyi.toml goes</source>
        <translation>ruyi.toml 的存放位置</translation>
    </message>
    <message>
        <source>Your models and samples stay where they are. Candidates that Ruyi made are copied here.</source>
        <translation>你的模型和样本保持原位。Ruyi 生成的待测模型会复制到这里。</translation>
    </message>
    <message>
        <source>Project f&amp;older</source>
        <translation>工程文件夹(&amp;O)</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>The float model is the reference that the quantized one is held against.</source>
        <translation>浮点模型作为参考，量化模型将与它比对。</translation>
    </message>
    <message>
        <source>Samples and Target</source>
        <translation>样本和目标平台</translation>
    </message>
    <message>
        <source>What to run the models on, and what to quantize for.</source>
        <translation>用哪些数据运行模型，以及为哪个平台量化。</translation>
    </message>
    <message>
        <source>Preprocessing</source>
        <translation>预处理</translation>
    </message>
    <message>
        <source>Match what the model was trained with: this is the commonest fault.</source>
        <translation>必须与训练时一致：这是最常见的出错原因。</translation>
    </message>
    <message>
        <source>Detection</source>
        <translation>目标检测</translation>
    </message>
    <message>
        <source>How a detector&apos;s outputs become boxes.</source>
        <translation>如何将检测模型的输出解码为检测框。</translation>
    </message>
    <message>
        <source>{0} of {1}: {2}</source>
        <translation>第 {0} 步，共 {1} 步：{2}</translation>
    </message>
    <message>
        <source>Choose a project folder that holds no ruyi.toml yet.</source>
        <translation>请选择一个还没有 ruyi.toml 的工程文件夹。</translation>
    </message>
</context>
<context>
    <name>Projects</name>
    <message>
        <source>Not samples, so left out: {0}</source>
        <translation>以下文件不是样本，已略过：{0}</translation>
    </message>
    <message>
        <source>Opening</source>
        <translation>正在打开</translation>
    </message>
    <message>
        <source>{0} has no layers in common with {1}. Open it by itself, or compare the two?</source>
        <translation>{0} 与 {1} 没有相同的层。要单独打开它，还是比对两者？</translation>
    </message>
    <message>
        <source>&amp;Open</source>
        <translation>打开(&amp;O)</translation>
    </message>
    <message>
        <source>Co&amp;mpare</source>
        <translation>比对(&amp;M)</translation>
    </message>
    <message>
        <source>Open or Compare?</source>
        <translation>打开还是比对？</translation>
    </message>
    <message>
        <source>Copying the sample</source>
        <translation>正在复制示例</translation>
    </message>
    <message>
        <source>{0} has been moved or deleted. It was here:

{1}</source>
        <translation>{0} 已被移动或删除。原位置：

{1}</translation>
    </message>
    <message>
        <source>&amp;Locate…</source>
        <translation>定位(&amp;L)…</translation>
    </message>
    <message>
        <source>Not Found</source>
        <translation>未找到</translation>
    </message>
    <message>
        <source>&amp;Remove from List</source>
        <translation>从列表中移除(&amp;R)</translation>
    </message>
    <message>
        <source>Locate {0}</source>
        <translation>定位 {0}</translation>
    </message>
    <message>
        <source>The project&apos;s folder holds {0}. Is that the one?</source>
        <translation>工程文件夹中有 {0}。是这个吗？</translation>
    </message>
    <message>
        <source>&amp;Use It</source>
        <translation>使用它(&amp;U)</translation>
    </message>
    <message>
        <source>Choose &amp;Another…</source>
        <translation>另选一个(&amp;A)…</translation>
    </message>
    <message>
        <source>Locate</source>
        <translation>定位</translation>
    </message>
    <message>
        <source>Searching</source>
        <translation>正在搜索</translation>
    </message>
    <message>
        <source>Code in this folder will be able to do anything that you can on this computer:

{0}</source>
        <translation>此文件夹中的代码将拥有你在这台计算机上的全部权限：

{0}</translation>
    </message>
    <message>
        <source>Trust This Project?</source>
        <translation>信任此工程？</translation>
    </message>
    <message>
        <source>&amp;Trust</source>
        <translation>信任(&amp;T)</translation>
    </message>
    <message>
        <source>{0} has changed on disk since this window read it.

Merge keeps those changes, and sets only what you changed here. Reload drops your change.</source>
        <translation>本窗口读取 {0} 之后，它在磁盘上已被更改。

“合并”会保留那些更改，只写入你在这里修改的内容。“重新加载”会放弃你的修改。</translation>
    </message>
    <message>
        <source>&amp;Merge</source>
        <translation>合并(&amp;M)</translation>
    </message>
    <message>
        <source>&amp;Reload</source>
        <translation>重新加载(&amp;R)</translation>
    </message>
    <message>
        <source>Changed on Disk</source>
        <translation>磁盘上的文件已更改</translation>
    </message>
</context>
<context>
    <name>PrototxtLink</name>
    <message>
        <source>Mark as 16-bit (_hp)</source>
        <translation>标记为 16 位 (_hp)</translation>
    </message>
    <message>
        <source>Mark for the CPU (_cpu)</source>
        <translation>标记为 CPU 执行 (_cpu)</translation>
    </message>
    <message>
        <source>Mark as an Output (_report)</source>
        <translation>标记为上报层 (_report)</translation>
    </message>
    <message>
        <source>Switch between Graph and Prototxt</source>
        <translation>在网络图和 Prototxt 之间切换</translation>
    </message>
    <message>
        <source>Not marked. {0} {1}</source>
        <translation>未标记。{0} {1}</translation>
    </message>
    <message>
        <source>The mark counts only if [compile_mode] is 2, and {0} has 0.</source>
        <translation>该标记仅在 [compile_mode] 为 2 时生效，而 {0} 中为 0。</translation>
    </message>
    <message>
        <source>Set It to 2</source>
        <translation>设为 2</translation>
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
    <name>Quantities</name>
    <message>
        <source>Isolated SQNR</source>
        <translation>单层 SQNR</translation>
    </message>
    <message>
        <source>In dB, of the layer alone, fed the reference&apos;s input.</source>
        <translation>以 dB 计，仅该层，输入取自参考模型。</translation>
    </message>
    <message>
        <source>Cumulative SQNR</source>
        <translation>累积 SQNR</translation>
    </message>
    <message>
        <source>In dB, with the error of all earlier layers.</source>
        <translation>以 dB 计，包含之前所有层的误差。</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦相似度</translation>
    </message>
    <message>
        <source>Of the whole tensor: it can hide one wrong channel.</source>
        <translation>针对整个张量计算，可能掩盖个别通道的错误。</translation>
    </message>
    <message>
        <source>Max error</source>
        <translation>最大误差</translation>
    </message>
    <message>
        <source>The largest difference, in real values.</source>
        <translation>按实数值计算的最大差值。</translation>
    </message>
    <message>
        <source>Distance</source>
        <translation>相对距离</translation>
    </message>
    <message>
        <source>Euclidean distance over the reference&apos;s length.</source>
        <translation>欧氏距离除以参考张量的模长。</translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation>饱和率</translation>
    </message>
    <message>
        <source>The share of the candidate&apos;s values at an end of their range.</source>
        <translation>候选模型中处于范围端点的数值所占比例。</translation>
    </message>
    <message>
        <source>Reference mean</source>
        <translation>参考均值</translation>
    </message>
    <message>
        <source>Candidate mean</source>
        <translation>待测均值</translation>
    </message>
    <message>
        <source>Reference deviation</source>
        <translation>参考标准差</translation>
    </message>
    <message>
        <source>Candidate deviation</source>
        <translation>待测标准差</translation>
    </message>
    <message>
        <source>Isolated cosine</source>
        <translation>单层余弦相似度</translation>
    </message>
    <message>
        <source>Isolated max error</source>
        <translation>单层最大误差</translation>
    </message>
    <message>
        <source>Isolated distance</source>
        <translation>单层相对距离</translation>
    </message>
    <message>
        <source>Isolated saturated</source>
        <translation>单层饱和率</translation>
    </message>
    <message>
        <source>Effect</source>
        <translation>影响</translation>
    </message>
    <message>
        <source>The output SQNR in dB if only this layer were quantized. Diagnose measures it.</source>
        <translation>仅量化该层时的输出 SQNR（dB），由“诊断”测得。</translation>
    </message>
</context>
<context>
    <name>RangeBar</name>
    <message>
        <source>Range</source>
        <translation>范围</translation>
    </message>
    <message>
        <source>Drag an end to narrow the range of the colours. Double-click for the whole range.</source>
        <translation>拖动两端可缩小颜色范围。双击恢复完整范围。</translation>
    </message>
</context>
<context>
    <name>RecipeDialog</name>
    <message>
        <source>Export Recipe</source>
        <translation>导出配方</translation>
    </message>
    <message>
        <source>The reference is mapped first, and the recipe has that model&apos;s precisions and ranges.</source>
        <translation>先映射参考模型，配方采用所得模型的精度和范围。</translation>
    </message>
    <message>
        <source>The recipe has the precisions and ranges of {0}.</source>
        <translation>配方采用 {0} 的精度和范围。</translation>
    </message>
    <message>
        <source>&amp;Export…</source>
        <translation>导出(&amp;E)…</translation>
    </message>
    <message>
        <source>&amp;Tool:</source>
        <translation>工具(&amp;T)：</translation>
    </message>
    <message>
        <source>You will be asked for the .quantization.cfg of hybrid_quantization_step1.</source>
        <translation>接下来请选择 hybrid_quantization_step1 生成的 .quantization.cfg。</translation>
    </message>
    <message>
        <source>Ruyi&apos;s recipes have never been run in this tool.</source>
        <translation>Ruyi 的配方从未在此工具中运行过。</translation>
    </message>
    <message>
        <source>RKNN&apos;s .quantization.cfg</source>
        <translation>RKNN 的 .quantization.cfg</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
</context>
<context>
    <name>Recipes</name>
    <message>
        <source>Export Recip&amp;e for Another Tool…</source>
        <translation>导出供其他工具使用的配方(&amp;E)…</translation>
    </message>
</context>
<context>
    <name>Recovery</name>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
    <message>
        <source>Discard</source>
        <translation>放弃</translation>
    </message>
    <message>
        <source>This unsaved text was recovered from the last time.</source>
        <translation>已恢复上次未保存的文本。</translation>
    </message>
    <message>
        <source>No copy of unsaved text can be kept: {0}</source>
        <translation>无法备份未保存的文本：{0}</translation>
    </message>
</context>
<context>
    <name>ReferenceGraph</name>
    <message>
        <source>The reference&apos;s graph</source>
        <translation>参考模型的计算图</translation>
    </message>
    <message>
        <source>Laying out the reference</source>
        <translation>正在排布参考模型</translation>
    </message>
</context>
<context>
    <name>RunnerButton</name>
    <message>
        <source>What computes the reference and the candidate. Click to choose a real runtime.</source>
        <translation>参考模型和候选模型由什么来计算。点击可选择真实的运行时。</translation>
    </message>
    <message>
        <source>Runner: {0}</source>
        <translation>运行器：{0}</translation>
    </message>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Candidate</source>
        <translation>待测模型</translation>
    </message>
</context>
<context>
    <name>SampleRunner</name>
    <message>
        <source>Running</source>
        <translation>正在运行</translation>
    </message>
</context>
<context>
    <name>Samples</name>
    <message>
        <source>Road Signs</source>
        <translation>交通标志</translation>
    </message>
    <message>
        <source>Road Signs, Broken</source>
        <translation>交通标志（含故障）</translation>
    </message>
    <message>
        <source>Digits</source>
        <translation>数字识别</translation>
    </message>
    <message>
        <source>Gestures</source>
        <translation>手势识别</translation>
    </message>
</context>
<context>
    <name>SamplesPage</name>
    <message>
        <source>Without samples you can browse the model, but not run it.</source>
        <translation>没有样本时可以浏览模型，但不能运行。</translation>
    </message>
    <message>
        <source>Samples found: {0}.</source>
        <translation>找到 {0} 个样本。</translation>
    </message>
</context>
<context>
    <name>ScatterTab</name>
    <message>
        <source>Equal values lie on the diagonal</source>
        <translation>相等的值落在对角线上</translation>
    </message>
</context>
<context>
    <name>ScopeBar</name>
    <message>
        <source>This sample</source>
        <translation>当前样本</translation>
    </message>
    <message>
        <source>By sample</source>
        <translation>按样本</translation>
    </message>
    <message>
        <source>A map of each layer&apos;s error on each sample. A click opens that cell.</source>
        <translation>各层在各样本上的误差图。点击可打开该单元。</translation>
    </message>
    <message>
        <source>Worst for this layer:</source>
        <translation>该层最差的样本：</translation>
    </message>
    <message>
        <source>All {0} samples</source>
        <translation>全部 {0} 个样本</translation>
    </message>
    <message>
        <source>{0} of {1} samples</source>
        <translation>{1} 个样本中的 {0} 个</translation>
    </message>
</context>
<context>
    <name>Scripts</name>
    <message>
        <source>&amp;Build C Plugins</source>
        <translation>构建 C 插件(&amp;B)</translation>
    </message>
    <message>
        <source>&amp;Run Script</source>
        <translation>运行脚本(&amp;R)</translation>
    </message>
    <message>
        <source>Run &amp;Another Script…</source>
        <translation>运行其他脚本(&amp;A)…</translation>
    </message>
    <message>
        <source>&amp;Stop Script</source>
        <translation>停止脚本(&amp;S)</translation>
    </message>
    <message>
        <source>Python &amp;Console</source>
        <translation>Python 控制台(&amp;C)</translation>
    </message>
    <message>
        <source>Running {0}</source>
        <translation>正在运行 {0}</translation>
    </message>
    <message>
        <source>Building {0}</source>
        <translation>正在构建 {0}</translation>
    </message>
    <message>
        <source>Building</source>
        <translation>正在构建</translation>
    </message>
    <message>
        <source>The build failed.</source>
        <translation>构建失败。</translation>
    </message>
    <message>
        <source>Built. The project is loaded again with it.</source>
        <translation>构建完成，已用它重新加载工程。</translation>
    </message>
    <message>
        <source>Built. To use it, name it under [plugins] in ruyi.toml.</source>
        <translation>构建完成。如需使用，请将它写入 ruyi.toml 的 [plugins]。</translation>
    </message>
    <message>
        <source>Run Script</source>
        <translation>运行脚本</translation>
    </message>
    <message>
        <source>Python scripts (*.py)</source>
        <translation>Python 脚本 (*.py)</translation>
    </message>
    <message>
        <source>{0} will be able to do anything that you can on this computer. Do you trust the code in this folder?

{1}

Its plugins and decoders will then also run whenever the project is opened.</source>
        <translation>{0} 将拥有你在这台计算机上的全部权限。是否信任此文件夹中的代码？

{1}

此后每次打开工程，其中的插件和解码器也会运行。</translation>
    </message>
    <message>
        <source>Trust This Project?</source>
        <translation>信任此工程？</translation>
    </message>
    <message>
        <source>&amp;Trust</source>
        <translation>信任(&amp;T)</translation>
    </message>
    <message>
        <source>Stopped.</source>
        <translation>已停止。</translation>
    </message>
    <message>
        <source>The script crashed: {0}.</source>
        <translation>脚本崩溃：{0}。</translation>
    </message>
    <message>
        <source>The program crashed: {0}.</source>
        <translation>程序崩溃：{0}。</translation>
    </message>
    <message>
        <source>The script failed with exit code {0}.</source>
        <translation>脚本运行失败，退出码 {0}。</translation>
    </message>
    <message>
        <source>The program failed with exit code {0}.</source>
        <translation>程序失败，退出码为 {0}。</translation>
    </message>
    <message>
        <source>Finished in {0} s.</source>
        <translation>已完成，用时 {0} 秒。</translation>
    </message>
    <message>
        <source>It did not start: {0}</source>
        <translation>未能启动：{0}</translation>
    </message>
</context>
<context>
    <name>Search</name>
    <message>
        <source>this is not a regular expression: {0}</source>
        <translation>这不是有效的正则表达式：{0}</translation>
    </message>
    <message>
        <source>this expression takes too long to match</source>
        <translation>该表达式匹配耗时过长</translation>
    </message>
    <message>
        <source>the expression has no group {0}</source>
        <translation>表达式中没有分组 {0}</translation>
    </message>
</context>
<context>
    <name>Sentence</name>
    <message>
        <source>.</source>
        <translation>。</translation>
    </message>
</context>
<context>
    <name>SettingsDialog</name>
    <message>
        <source>Project Settings</source>
        <translation>工程设置</translation>
    </message>
    <message>
        <source>Models</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Samples and Target</source>
        <translation>样本和目标平台</translation>
    </message>
    <message>
        <source>Preprocessing</source>
        <translation>预处理</translation>
    </message>
    <message>
        <source>Detection</source>
        <translation>目标检测</translation>
    </message>
    <message>
        <source>Sound and State</source>
        <translation>音频与状态</translation>
    </message>
    <message>
        <source>These files have no project, so changes last until they are closed.</source>
        <translation>这些文件不属于任何工程，更改只在关闭前有效。</translation>
    </message>
    <message>
        <source>Changes go into the configuration “{0}”.</source>
        <translation>更改将写入配置“{0}”。</translation>
    </message>
    <message>
        <source>Only what you change here goes into {0}; dropped files do not.</source>
        <translation>只有在此处所做的更改会写入 {0}；拖入的文件不会。</translation>
    </message>
    <message>
        <source>Changes go into {0}, and its comments stay.</source>
        <translation>更改将写入 {0}，其中的注释会保留。</translation>
    </message>
</context>
<context>
    <name>Sidebar</name>
    <message>
        <source>Score</source>
        <translation>得分</translation>
    </message>
    <message>
        <source>NMS</source>
        <translation>NMS</translation>
    </message>
    <message>
        <source>Class</source>
        <translation>类别</translation>
    </message>
    <message>
        <source>Boxes</source>
        <translation>检测框</translation>
    </message>
    <message>
        <source>Trace This Box</source>
        <translation>追踪此检测框</translation>
    </message>
    <message>
        <source>Open the Box and Blob panels, which show where it was read and lost</source>
        <translation>打开“检测框”和 Blob 面板，查看它从何处读出、在何处丢失</translation>
    </message>
    <message>
        <source>The lowest score that counts, here and in the verdict and Evaluate</source>
        <translation>计入的最低得分，同时用于结论和评估</translation>
    </message>
    <message>
        <source>A box that overlaps a better one by more than this is suppressed</source>
        <translation>与得分更高的框重叠超过此值的框会被抑制</translation>
    </message>
    <message>
        <source>File</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>{0} true, {1} false, {2} missed</source>
        <translation>正确 {0}，误检 {1}，漏检 {2}</translation>
    </message>
    <message>
        <source>none</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Box</source>
        <translation>检测框</translation>
    </message>
    <message>
        <source>All classes</source>
        <translation>全部类别</translation>
    </message>
</context>
<context>
    <name>Signatures</name>
    <message>
        <source>Signature</source>
        <translation>签名</translation>
    </message>
    <message>
        <source>The &amp;signature to show and run:</source>
        <translation>要显示和运行的签名(&amp;S)：</translation>
    </message>
</context>
<context>
    <name>StatusBar</name>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Cancelled. Run starts again.</source>
        <translation>已取消。按“运行”可重新开始。</translation>
    </message>
    <message>
        <source>Problems: {0}</source>
        <translation>问题：{0}</translation>
    </message>
    <message>
        <source>Paused before {0}: {1} of {2} layers have run</source>
        <translation>已在 {0} 之前暂停：共 {2} 层，已运行 {1} 层</translation>
    </message>
    <message>
        <source>All {0} layers have run</source>
        <translation>全部 {0} 层已运行</translation>
    </message>
    <message>
        <source>The one layer has run</source>
        <translation>唯一的一层已运行</translation>
    </message>
    <message>
        <source>Values from dumps, for {0} of {1} layers</source>
        <translation>数值来自 Dump，涵盖 {1} 层中的 {0} 层</translation>
    </message>
</context>
<context>
    <name>Stepper</name>
    <message>
        <source>No condition tripped in the last {0} samples.</source>
        <translation>最后 {0} 个样本均未触发条件。</translation>
    </message>
    <message>
        <source>No condition tripped in {0} samples.</source>
        <translation>{0} 个样本均未触发条件。</translation>
    </message>
    <message>
        <source>Running the samples</source>
        <translation>正在运行样本</translation>
    </message>
    <message>
        <source>Running</source>
        <translation>正在运行</translation>
    </message>
    <message>
        <source>Laying out</source>
        <translation>正在布局</translation>
    </message>
    <message>
        <source>Stepping into</source>
        <translation>正在步入</translation>
    </message>
</context>
<context>
    <name>StorageNotices</name>
    <message>
        <source>Store This &amp;Window&apos;s Breakpoints and Tabs</source>
        <translation>保存本窗口的断点和标签页(&amp;W)</translation>
    </message>
    <message>
        <source>The theme, layouts and recent projects are not stored: {0}</source>
        <translation>主题、布局和最近的工程未能保存：{0}</translation>
    </message>
    <message>
        <source>The layout, breakpoints and open tabs are not stored: {0}</source>
        <translation>布局、断点和打开的标签页未能保存：{0}</translation>
    </message>
    <message>
        <source>Another window on this project has stored its own {0}, so this window&apos;s are not stored</source>
        <translation>打开此工程的另一个窗口已保存了它的 {0}，因此本窗口的未保存</translation>
    </message>
    <message>
        <source>To replace them, choose File &gt; Store This Window&apos;s Breakpoints and Tabs.</source>
        <translation>如需替换，请选择“文件 &gt; 保存本窗口的断点和标签页”。</translation>
    </message>
</context>
<context>
    <name>StudioPanel</name>
    <message>
        <source>found</source>
        <translation>已找到</translation>
    </message>
    <message>
        <source>missing</source>
        <translation>缺失</translation>
    </message>
    <message>
        <source>damaged</source>
        <translation>已损坏</translation>
    </message>
    <message>
        <source>State</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>What</source>
        <translation>内容</translation>
    </message>
    <message>
        <source>File</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Remark</source>
        <translation>备注</translation>
    </message>
    <message>
        <source>The project&apos;s files</source>
        <translation>工程的文件</translation>
    </message>
    <message>
        <source>Drop a RuyiStudio project&apos;s folder on the window to import it.</source>
        <translation>将 RuyiStudio 工程文件夹拖入窗口即可导入。</translation>
    </message>
    <message>
        <source>{0}: {1} found, {2} missing or damaged.</source>
        <translation>{0}：找到 {1} 个，缺失或损坏 {2} 个。</translation>
    </message>
    <message>
        <source>It has neither a network nor dumps to open.</source>
        <translation>其中既没有网络，也没有 Dump 可供打开。</translation>
    </message>
    <message>
        <source>The net cannot run without what is missing, so its dumps are shown instead.</source>
        <translation>缺少文件，网络无法运行，因此改为显示其 Dump。</translation>
    </message>
    <message>
        <source>Double-click a .wk or a .cfg to open it.</source>
        <translation>双击 .wk 或 .cfg 即可打开。</translation>
    </message>
</context>
<context>
    <name>Timeline</name>
    <message>
        <source>↓ to the device</source>
        <translation>↓ 发往设备</translation>
    </message>
    <message>
        <source>↑ to the host</source>
        <translation>↑ 发往主机</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步</translation>
    </message>
    <message>
        <source>Direction</source>
        <translation>方向</translation>
    </message>
    <message>
        <source>What</source>
        <translation>内容</translation>
    </message>
    <message>
        <source>DMA sequence</source>
        <translation>DMA 序列</translation>
    </message>
    <message>
        <source>{0:,} B to the device and {1:,} B back; wider is more bytes.</source>
        <translation>发往设备 {0:,} B，返回 {1:,} B；越宽表示字节越多。</translation>
    </message>
    <message>
        <source>▲ The file&apos;s list is incomplete. </source>
        <translation>▲ 文件中的列表不完整。</translation>
    </message>
</context>
<context>
    <name>TimelinePanel</name>
    <message>
        <source>Waveform</source>
        <translation>波形</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Error, in % of the signal&apos;s RMS</source>
        <translation>误差（占信号 RMS 的百分比）</translation>
    </message>
    <message>
        <source>Drop a sound file on the window, or run the samples as a sequence in the settings.</source>
        <translation>请把音频文件拖到窗口中，或在设置中把样本按序列运行。</translation>
    </message>
    <message>
        <source>Reading the recording…</source>
        <translation>正在读取记录…</translation>
    </message>
    <message>
        <source>Reading the recording</source>
        <translation>正在读取记录</translation>
    </message>
    <message>
        <source>Following the sequence</source>
        <translation>正在运行序列</translation>
    </message>
    <message>
        <source>Seconds</source>
        <translation>秒</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步</translation>
    </message>
    <message>
        <source>Result, value {0}</source>
        <translation>结果，第 {0} 个值</translation>
    </message>
    <message>
        <source>reference</source>
        <translation>参考</translation>
    </message>
    <message>
        <source>candidate</source>
        <translation>候选</translation>
    </message>
    <message>
        <source>result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>result from the reference&apos;s state</source>
        <translation>从参考模型的状态得到的结果</translation>
    </message>
    <message>
        <source>state</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>{0}[{1}], of {2} frames: {3:.3f} to {4:.3f} s</source>
        <translation>{0}[{1}]，共 {2} 帧：{3:.3f} 至 {4:.3f} 秒</translation>
    </message>
    <message>
        <source>{0}[{1}], of {2} steps</source>
        <translation>{0}[{1}]，共 {2} 步</translation>
    </message>
</context>
<context>
    <name>TrailChart</name>
    <message>
        <source>Error under the box</source>
        <translation>框内区域的误差</translation>
    </message>
    <message>
        <source>From the input to the head. Click a layer.</source>
        <translation>从输入到检测头。可单击某一层。</translation>
    </message>
    <message>
        <source>SQNR in the box:</source>
        <translation>框内 SQNR：</translation>
    </message>
    <message>
        <source>━ cumulative</source>
        <translation>━ 累积</translation>
    </message>
    <message>
        <source>● isolated</source>
        <translation>● 单层</translation>
    </message>
    <message>
        <source>{0} cumulative</source>
        <translation>累积 {0}</translation>
    </message>
    <message>
        <source>{0} isolated</source>
        <translation>单层 {0}</translation>
    </message>
    <message>
        <source>{0} cumulative in the whole picture</source>
        <translation>整幅图像上累积 {0}</translation>
    </message>
</context>
<context>
    <name>Truth</name>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Save Ground Truth</source>
        <translation>保存真值</translation>
    </message>
</context>
<context>
    <name>TuningCommands</name>
    <message>
        <source>Tune</source>
        <translation>调优</translation>
    </message>
    <message>
        <source>T&amp;une</source>
        <translation>调优(&amp;U)</translation>
    </message>
    <message>
        <source>Tuning</source>
        <translation>正在调优</translation>
    </message>
    <message>
        <source>Quantizing</source>
        <translation>正在量化</translation>
    </message>
    <message>
        <source>Save the Tuned Model</source>
        <translation>保存调优后的模型</translation>
    </message>
    <message>
        <source>Saved {0}</source>
        <translation>已保存 {0}</translation>
    </message>
    <message>
        <source>Saving</source>
        <translation>正在保存</translation>
    </message>
</context>
<context>
    <name>TuningPanel</name>
    <message>
        <source>Most MACs in 16-bit</source>
        <translation>16 位 MAC 占比上限</translation>
    </message>
    <message>
        <source>Output SQNR to reach</source>
        <translation>输出 SQNR 目标</translation>
    </message>
    <message>
        <source>No more layers go to 16-bit once the output reaches this SQNR.</source>
        <translation>输出达到此 SQNR 后，不再将更多层改为 16 位。</translation>
    </message>
    <message>
        <source>Save As…</source>
        <translation>另存为…</translation>
    </message>
    <message>
        <source>Take This Share</source>
        <translation>采用此占比</translation>
    </message>
    <message>
        <source>Make the model of the selected share the tuned one.</source>
        <translation>以所选占比的模型作为调优结果。</translation>
    </message>
    <message>
        <source>Shares to choose from</source>
        <translation>可选的占比</translation>
    </message>
    <message>
        <source>Tune tries several steps, and keeps those that help the result. It may take minutes.</source>
        <translation>调优会尝试若干步骤，并保留对结果有帮助的。可能需要几分钟。</translation>
    </message>
    <message>
        <source>Recipe…</source>
        <translation>配方…</translation>
    </message>
    <message>
        <source>Write the candidate&apos;s precisions and ranges for another quantizer.</source>
        <translation>写出候选模型的精度和范围，供其他量化工具使用。</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Most of the result to lose</source>
        <translation>结果的最大损失</translation>
    </message>
    <message>
        <source>No more layers go to 16-bit once so little of the result is lost.</source>
        <translation>结果损失降到此值后，不再把更多的层改为 16 位。</translation>
    </message>
    <message>
        <source>Any</source>
        <translation>不限</translation>
    </message>
    <message>
        <source>MACs in 16-bit, at most</source>
        <translation>16 位 MAC 占比上限</translation>
    </message>
    <message>
        <source>Lose at most</source>
        <translation>最多损失</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Each step is listed when it ends. Cancel keeps the best so far.</source>
        <translation>每个步骤结束后即列出。取消会保留目前的最佳结果。</translation>
    </message>
    <message>
        <source>Stopped early. {0} (held out). Wrote {1}</source>
        <translation>已提前停止。{0}（留出样本）。已写入 {1}</translation>
    </message>
    <message>
        <source>{0} (held out). Wrote {1}</source>
        <translation>{0}（留出样本）。已写入 {1}</translation>
    </message>
    <message>
        <source>Plain mapping: {0}</source>
        <translation>直接映射：{0}</translation>
    </message>
    <message>
        <source>Lost</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>SQNR dB</source>
        <translation>SQNR dB</translation>
    </message>
    <message>
        <source>Wider parts</source>
        <translation>加宽的部分</translation>
    </message>
    <message>
        <source>Wider outputs</source>
        <translation>加宽的输出</translation>
    </message>
    <message>
        <source>Error</source>
        <translation>误差</translation>
    </message>
    <message>
        <source>Sound</source>
        <translation>正常</translation>
    </message>
    <message>
        <source>Degraded</source>
        <translation>有损</translation>
    </message>
    <message>
        <source>Broken</source>
        <translation>损坏</translation>
    </message>
    <message>
        <source>Inconclusive</source>
        <translation>无法判断</translation>
    </message>
    <message>
        <source>{0}, chosen</source>
        <translation>{0}，已选</translation>
    </message>
    <message>
        <source>16-bit MACs</source>
        <translation>16 位 MAC</translation>
    </message>
    <message>
        <source>KiB</source>
        <translation>KiB</translation>
    </message>
    <message>
        <source>Verdict</source>
        <translation>结论</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步骤</translation>
    </message>
    <message>
        <source>Open a float model and some images to tune it.</source>
        <translation>打开浮点模型和一些图片后即可调优。</translation>
    </message>
    <message>
        <source>Out of date: choose Tune</source>
        <translation>已过期：请选择“调优”</translation>
    </message>
    <message>
        <source>Equalization</source>
        <translation>跨层均衡</translation>
    </message>
    <message>
        <source>Range search</source>
        <translation>范围搜索</translation>
    </message>
    <message>
        <source>Bias correction</source>
        <translation>偏置校正</translation>
    </message>
    <message>
        <source>Weight rounding</source>
        <translation>权重舍入</translation>
    </message>
    <message>
        <source>16-bit layers</source>
        <translation>16 位层</translation>
    </message>
    <message>
        <source>kept</source>
        <translation>已采用</translation>
    </message>
    <message>
        <source>skipped</source>
        <translation>已跳过</translation>
    </message>
    <message>
        <source>dropped</source>
        <translation>未采用</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>What</source>
        <translation>内容</translation>
    </message>
</context>
<context>
    <name>ValuesTab</name>
    <message>
        <source>Side</source>
        <translation>数据来源</translation>
    </message>
    <message>
        <source>Notation</source>
        <translation>显示方式</translation>
    </message>
    <message>
        <source>Real</source>
        <translation>实数值</translation>
    </message>
    <message>
        <source>Stored</source>
        <translation>存储值</translation>
    </message>
    <message>
        <source>Hex</source>
        <translation>十六进制</translation>
    </message>
    <message>
        <source>Values</source>
        <translation>数值</translation>
    </message>
    <message>
        <source>channel {0}</source>
        <translation>通道 {0}</translation>
    </message>
    <message>
        <source>in quantization steps</source>
        <translation>以量化步长为单位</translation>
    </message>
    <message>
        <source>shaded: saturated</source>
        <translation>阴影表示饱和</translation>
    </message>
    <message>
        <source>type to edit</source>
        <translation>直接输入可修改</translation>
    </message>
</context>
<context>
    <name>VectorTab</name>
    <message>
        <source>Index</source>
        <translation>索引</translation>
    </message>
    <message>
        <source>Highest values</source>
        <translation>最大的几个值</translation>
    </message>
    <message>
        <source>Index in channel {0}</source>
        <translation>通道 {0} 内的索引</translation>
    </message>
</context>
<context>
    <name>WatchesPanel</name>
    <message>
        <source>Watch a layer or tensor, or part of one: conv1[0, :, :, 3]</source>
        <translation>监视层、张量或其中一部分：conv1[0, :, :, 3]</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>Watch</source>
        <translation>监视项</translation>
    </message>
    <message>
        <source>Shape</source>
        <translation>形状</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>值</translation>
    </message>
    <message>
        <source>Blue has just changed.</source>
        <translation>蓝色表示刚刚发生变化。</translation>
    </message>
    <message>
        <source>Reference</source>
        <translation>参考模型</translation>
    </message>
    <message>
        <source>Mean</source>
        <translation>均值</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation>饱和率</translation>
    </message>
    <message>
        <source>Watches</source>
        <translation>监视</translation>
    </message>
    <message>
        <source>Open a model to watch its tensors.</source>
        <translation>打开模型后即可监视其张量。</translation>
    </message>
    <message>
        <source>Reading the watches</source>
        <translation>正在读取监视项</translation>
    </message>
    <message>
        <source>{0:.4g} to {1:.4g}</source>
        <translation>{0:.4g} 至 {1:.4g}</translation>
    </message>
    <message>
        <source>not run yet</source>
        <translation>尚未运行</translation>
    </message>
    <message>
        <source>no value</source>
        <translation>无值</translation>
    </message>
</context>
<context>
    <name>WelcomePanel</name>
    <message>
        <source>Projects that you open are listed here.</source>
        <translation>打开过的工程会列在这里。</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>示例</translation>
    </message>
    <message>
        <source>Drop models, images or a project on this window to open them. {0} finds any command.</source>
        <translation>将模型、图片或工程拖入此窗口即可打开。按 {0} 可查找任何命令。</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>Recent</source>
        <translation>最近</translation>
    </message>
    <message>
        <source>Find where a quantized network diverges from its float original, why, and what fixes it.</source>
        <translation>找出量化网络在哪里偏离浮点原模型、原因何在，以及如何修复。</translation>
    </message>
    <message>
        <source>From a float model and a few typical inputs</source>
        <translation>从一个浮点模型和几个典型输入开始</translation>
    </message>
    <message>
        <source>A folder with a ruyi.toml</source>
        <translation>含有 ruyi.toml 的文件夹</translation>
    </message>
    <message>
        <source>Look at a model, or compare two, without a project</source>
        <translation>无需工程，直接查看一个模型或比对两个模型</translation>
    </message>
    <message>
        <source>A detector in TFLite, mapped to int8. Start here.</source>
        <translation>转换为 int8 的 TFLite 检测模型。建议从这里开始。</translation>
    </message>
    <message>
        <source>The same detector with two faults to find</source>
        <translation>同一个检测模型，含两处待查的故障</translation>
    </message>
    <message>
        <source>A Caffe classifier for an NNIE chip, with a mapper .cfg</source>
        <translation>面向 NNIE 芯片的 Caffe 分类模型，带 mapper .cfg</translation>
    </message>
    <message>
        <source>An accelerometer model for TFLite Micro</source>
        <translation>面向 TFLite Micro 的加速度计模型</translation>
    </message>
    <message>
        <source>{0} (moved or deleted)</source>
        <translation>{0}（已移动或删除）</translation>
    </message>
    <message>
        <source>&amp;Remove from List</source>
        <translation>从列表中移除(&amp;R)</translation>
    </message>
</context>
<context>
    <name>WhatIfCommands</name>
    <message>
        <source>Try Layer in &amp;16-Bit</source>
        <translation>试将该层改为 16 位(&amp;1)</translation>
    </message>
    <message>
        <source>Try Layer in Fl&amp;oat</source>
        <translation>试将该层改为浮点(&amp;O)</translation>
    </message>
    <message>
        <source>Use the Reference&apos;s Blob</source>
        <translation>使用参考模型的 Blob</translation>
    </message>
    <message>
        <source>Undo What-If</source>
        <translation>撤销试验</translation>
    </message>
    <message>
        <source>Keep What-If in Project</source>
        <translation>将试验保存到工程</translation>
    </message>
    <message>
        <source>Show the Value&apos;s Arithmetic</source>
        <translation>显示该值的计算过程</translation>
    </message>
    <message>
        <source>Saving</source>
        <translation>正在保存</translation>
    </message>
    <message>
        <source>Trying</source>
        <translation>正在试验</translation>
    </message>
</context>
<context>
    <name>WhatIfNotice</name>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Keep</source>
        <translation>保留</translation>
    </message>
    <message>
        <source>A what-if is active at {0}.</source>
        <translation>{0} 处有正在生效的试验。</translation>
    </message>
</context>
<context>
    <name>WhatIfPanel</name>
    <message>
        <source>Precision</source>
        <translation>精度</translation>
    </message>
    <message>
        <source>Range</source>
        <translation>范围</translation>
    </message>
    <message>
        <source>8-bit</source>
        <translation>8 位</translation>
    </message>
    <message>
        <source>16-bit</source>
        <translation>16 位</translation>
    </message>
    <message>
        <source>float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>as calibrated</source>
        <translation>按校准结果</translation>
    </message>
    <message>
        <source>from, to</source>
        <translation>指定范围</translation>
    </message>
    <message>
        <source>Lowest value</source>
        <translation>最小值</translation>
    </message>
    <message>
        <source>Highest value</source>
        <translation>最大值</translation>
    </message>
    <message>
        <source>Try</source>
        <translation>试验</translation>
    </message>
    <message>
        <source>All samples</source>
        <translation>全部样本</translation>
    </message>
    <message>
        <source>Measure over all samples, and not only the one that is shown.</source>
        <translation>在全部样本上测量，而不只是当前显示的样本。</translation>
    </message>
    <message>
        <source>Trials</source>
        <translation>试验记录</translation>
    </message>
    <message>
        <source>Map a model, or open a float model and its quantized form, to try changes on it.</source>
        <translation>转换一个模型，或打开浮点模型及其量化模型，即可试验各种修改。</translation>
    </message>
    <message>
        <source>A dump cannot be changed. Open the model that it came from.</source>
        <translation>Dump 无法修改。请打开生成它的模型。</translation>
    </message>
    <message>
        <source>Changes are tried in Ruyi&apos;s interpreter. Choose the runner ruyi in the status bar.</source>
        <translation>修改要在 Ruyi 的解释器中尝试。请在状态栏选择运行器 ruyi。</translation>
    </message>
    <message>
        <source>Add a sample to try changes on.</source>
        <translation>请添加样本，以便试验修改。</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Change</source>
        <translation>修改</translation>
    </message>
    <message>
        <source>Layers run again</source>
        <translation>重跑层数</translation>
    </message>
    <message>
        <source>Output SQNR</source>
        <translation>输出 SQNR</translation>
    </message>
    <message>
        <source>Gain</source>
        <translation>提升</translation>
    </message>
    <message>
        <source>Select a layer.</source>
        <translation>请选择一层。</translation>
    </message>
    <message>
        <source>as mapped</source>
        <translation>按转换结果</translation>
    </message>
    <message>
        <source>as converted</source>
        <translation>保持原样</translation>
    </message>
    <message>
        <source>Give two numbers for the range, the lower first.</source>
        <translation>请为范围输入两个数，较小的在前。</translation>
    </message>
    <message>
        <source>No file changes until you keep it.</source>
        <translation>保存之前不会更改任何文件。</translation>
    </message>
    <message>
        <source>range by {0}</source>
        <translation>按 {0} 确定范围</translation>
    </message>
    <message>
        <source>range {0:g} to {1:g}</source>
        <translation>范围 {0:g} 至 {1:g}</translation>
    </message>
    <message>
        <source>back to the usual setting</source>
        <translation>恢复常规设置</translation>
    </message>
    <message>
        <source>before any change</source>
        <translation>修改之前</translation>
    </message>
    <message>
        <source>other values, for this sample only</source>
        <translation>替换数值，仅限当前样本</translation>
    </message>
    <message>
        <source>Measuring</source>
        <translation>正在测量</translation>
    </message>
</context>
<context>
    <name>WkPanel</name>
    <message>
        <source>Temp buffer by layer</source>
        <translation>各层的辅助内存</translation>
    </message>
    <message>
        <source>Layers</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Inputs and outputs</source>
        <translation>输入和输出</translation>
    </message>
    <message>
        <source>Inputs and Outputs</source>
        <translation>输入和输出</translation>
    </message>
    <message>
        <source>Drop a .wk file on the window to see what the vendor&apos;s mapper put in it.</source>
        <translation>将 .wk 文件拖入窗口，查看厂商 mapper 写入的内容。</translation>
    </message>
    <message>
        <source>A question mark means that the type&apos;s number is inferred</source>
        <translation>问号表示该类型编号是推断得出的</translation>
    </message>
    <message>
        <source>Id</source>
        <translation>编号</translation>
    </message>
    <message>
        <source>Segment and id</source>
        <translation>分段和编号</translation>
    </message>
    <message>
        <source>Type</source>
        <translation>类型</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Bits</source>
        <translation>位宽</translation>
    </message>
    <message>
        <source>Of each output value</source>
        <translation>每个输出值的位宽</translation>
    </message>
    <message>
        <source>Stride</source>
        <translation>跨距</translation>
    </message>
    <message>
        <source>The row stride that the file records</source>
        <translation>文件中记录的行跨距</translation>
    </message>
    <message>
        <source>Delta</source>
        <translation>Delta</translation>
    </message>
    <message>
        <source>The smallest magnitude, in 1/128 octaves</source>
        <translation>最小的量化值，以 1/128 倍频程为单位</translation>
    </message>
    <message>
        <source>Offset</source>
        <translation>偏移</translation>
    </message>
    <message>
        <source>In the temp buffer</source>
        <translation>在辅助内存中的偏移</translation>
    </message>
    <message>
        <source>Size</source>
        <translation>大小</translation>
    </message>
    <message>
        <source>Bytes in the temp buffer</source>
        <translation>在辅助内存中占用的字节数</translation>
    </message>
    <message>
        <source>Segment</source>
        <translation>分段</translation>
    </message>
    <message>
        <source>Role</source>
        <translation>用途</translation>
    </message>
    <message>
        <source>Name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>Shape</source>
        <translation>形状</translation>
    </message>
    <message>
        <source>Reading</source>
        <translation>正在读取</translation>
    </message>
    <message>
        <source>unknown</source>
        <translation>未知</translation>
    </message>
    <message>
        <source>the functional simulator only</source>
        <translation>仅功能仿真</translation>
    </message>
    <message>
        <source>{0}: NNIE {1}, for {2}</source>
        <translation>{0}：NNIE {1}，用途：{2}</translation>
    </message>
    <message>
        <source>Checksum correct</source>
        <translation>校验和正确</translation>
    </message>
    <message>
        <source>Checksum wrong</source>
        <translation>校验和错误</translation>
    </message>
    <message>
        <source>{0} · mapper {1} · segments: {2} · temp buffer {3:,} B · rows aligned to {4}</source>
        <translation>{0} · mapper {1} · {2} 个分段 · 辅助内存 {3:,} B · 行按 {4} 字节对齐</translation>
    </message>
    <message>
        <source>input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>layers in running order</source>
        <translation>层（按执行顺序）</translation>
    </message>
    <message>
        <source>temp buffer, KiB</source>
        <translation>辅助内存（KiB）</translation>
    </message>
    <message>
        <source>{0:,} bytes at {1:,}</source>
        <translation>{0:,} 字节，偏移 {1:,}</translation>
    </message>
</context>
<context>
    <name>_Chart</name>
    <message>
        <source>Clips at {0:.4g} and {1:.4g}</source>
        <translation>在 {0:.4g} 和 {1:.4g} 处截断</translation>
    </message>
</context>
<context>
    <name>_Lanes</name>
    <message>
        <source>instructions</source>
        <translation>指令</translation>
    </message>
    <message>
        <source>parameters</source>
        <translation>参数</translation>
    </message>
    <message>
        <source>inputs</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>scratch</source>
        <translation>临时缓冲区</translation>
    </message>
    <message>
        <source>outputs</source>
        <translation>输出</translation>
    </message>
</context>
<context>
    <name>_PicturePage</name>
    <message>
        <source>Previous sample</source>
        <translation>上一个样本</translation>
    </message>
    <message>
        <source>Next sample</source>
        <translation>下一个样本</translation>
    </message>
    <message>
        <source>{0} of {1}</source>
        <translation>{0} / {1}</translation>
    </message>
</context>
</TS>
